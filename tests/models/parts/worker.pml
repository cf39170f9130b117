/*
 * core/worker.c, and the start and end of a run. A model includes this last, having defined:
 *
 *   start_clients()      runs its other threads, which are numbered from WORKERS
 *   perform()            what a worker does with the task or job in `entry`
 *   check_at_rest()      its own checks for when no thread can move
 */
inline worker_show(activity) {
#ifdef OBSERVED
	if
	:: activity == LOOKING && no_looking
	:: else ->
		store(ACTIVITY(me), (load(ACTIVITY(me)) / ONE_TURN + (activity == BUSY)) * ONE_TURN + activity)
	fi
#else
	skip
#endif
}

inline become_available() {
	if
	:: HAND_OFF && !lends_place[me] -> lends_place[me] = true; room_free()
	:: else
	fi;
	worker_show(LOOKING)
}

inline look() {
	worker_show(LOOKING);
	if :: is_serving(load(CONTROL)) -> queue_poll() :: else fi;
	if :: entry :: else -> worker_show(IDLE) fi
}

/* Sets `expired`. Any time limit may run out at any moment. */
inline park() {
	seekers_park(IDLE_WORKERS);
	ok = load(CONTROL) > LASTING;
	if
	:: no_look_after_parking || queue_is_empty ->
		do
		:: woken -> break
		:: !woken ->
			if
			:: parker_sleep()
			:: ok -> expired = true; break
			fi
		od
	:: !no_look_after_parking && queue_has_entries
	fi;
	ok = false;
	seekers_unpark(IDLE_WORKERS)
}

/* Sets `entry` or `expired`, or neither if the pool is no longer running. */
inline search() {
	if
	:: look() /* stands for spin(), whose failed looks leave no trace */
	:: true
	fi;
	do
	:: entry || expired -> break
	:: else ->
		park();
		if
		:: is_running(load(CONTROL)) -> look()
		:: else -> expired = false; break
		fi
	od
}

/* Sets `entry`, unless the worker has retired. */
inline await_entry() {
	do
	:: worker_show(IDLE);
		add(IDLE_WORKERS, ONE_SEARCHING);
		if :: idle_wakes_nobody :: else -> wake_observers() fi;
		search();
		if :: entry -> worker_show(BUSY) :: else fi;
		d_step {
			fenced;
			memory[IDLE_WORKERS] = memory[IDLE_WORKERS] - ONE_SEARCHING;
			ok = all_parked(memory[IDLE_WORKERS]) && !no_passing_on
		}
		if
		:: ok -> if :: queue_has_entries -> notify(IDLE_WORKERS) :: queue_is_empty fi
		:: else
		fi;
		if :: entry -> break :: else fi;
		crew_retire(expired);
		expired = false;
		if :: linked[me] :: else -> break fi;
		become_available();
		look();
		if :: entry -> worker_show(BUSY); break :: else fi
	od;
	expired = false;
	ok = false
}

inline run_entry() {
	if :: is_job(entry) -> job_leave_queue(TAKEN) :: else fi;
#ifdef CAPACITY
	if
	:: HAND_OFF && entry && lend_while_busy -> room_free()
	:: HAND_OFF && entry && !lend_while_busy -> lends_place[me] = false
	:: !HAND_OFF && (entry || dead_entry_frees_place) -> room_free()
	:: else
	fi;
#endif
}

inline take_first_task() {
	d_step { entry = first_task[me]; first_task[me] = 0 }
	if :: is_job(entry) -> take_loose() :: else fi
}

/* worker_main() and tpe_worker_serve() */
proctype Worker(byte me) {
	REGISTERS;
	bool expired;

	do
	:: in_use[me] ->
		take_first_task();
		do
		:: if :: entry -> perform(); entry = 0 :: else fi;
			if
			:: is_serving(load(CONTROL))
			:: else -> crew_retire(false); break
			fi;
			become_available();
			queue_poll();
			if :: entry -> worker_show(BUSY) :: else -> await_entry() fi;
			if :: entry -> run_entry() :: else -> break fi
		od;
		ok = false;
		if :: queue_has_entries -> notify(IDLE_WORKERS) :: queue_is_empty fi;
		depart()
	od
}

#ifdef SHUTS_DOWN
/* Either kind of shutdown. Its model defines drain_entry() and drain_extensions(). */
proctype Closer(byte me) {
	REGISTERS;
	byte state;

	if :: state = SHUTDOWN :: state = STOP fi;
	shut_down(state)
}
#endif

init {
	byte i, me;

	atomic {
		SWITCHES(READ_SWITCH)
		do :: memory[CONTROL] < PRESTARTED -> reserve(0) :: else -> break od;
		for (me : 0 .. THREADS - 1) { run Buffering(me) }
		for (me : 0 .. WORKERS - 1) { run Worker(me) }
		me = 0;
		start_clients()
	}
	atomic { timeout; check_outcomes(); check_at_rest() }
}
