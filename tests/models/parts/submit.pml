/* core/submit.c, with the steps of core/job.c and core/backlog.c that it needs. Memory never runs out. */
mtype = { LOOSE, QUEUED, TAKEN, ENDED };

/* A model may have one job, whose entry is JOB. A section under its lock is one step. */
#ifdef JOB
#define is_job(task) ((task) == JOB)
#else
#define is_job(task) false
#endif

mtype phase = LOOSE;
byte references = 1;
byte offered_by;
short dead_entries;

inline release_job() {
	forbid(job_released_twice, references == 0);
	references--
}

/* tpe_job_leave_queue(). Clears `entry` if that is dead. */
inline job_leave_queue(next) {
	atomic {
		fenced;
		if
		:: phase == QUEUED || (run_dead_entries && me < WORKERS) -> phase = next
		:: else -> dead_entries--; release_job(); entry = 0
		fi
	}
}

/* tpe_job_take_loose(). Clears `entry` if the job was withdrawn. */
inline take_loose() {
	atomic {
		fenced;
		if
		:: phase == LOOSE -> phase = TAKEN
		:: else -> release_job(); entry = 0
		fi
	}
}

/* Clears `entry` if that is dead. */
inline backlog_release() {
	if :: is_job(entry) -> job_leave_queue(LOOSE) :: else fi;
	if :: entry || dead_entry_frees_place -> room_free() :: else fi
}

#define is_identical(task) \
	(slot[i] == task && (!is_job(task) || take_back_by_address || offered_by == me))

/* Sets `verdict`. */
inline take_back(task) {
	hold_pool();
	queue_remove(is_identical(task));
	if :: entry -> backlog_release() :: else fi;
	verdict = (entry -> SHUT_DOWN : ADMITTED);
	entry = 0;
	leave_pool()
}

inline ensure_worker() {
	if
	:: count_of(load(CONTROL)) == 0 -> crew_start(0, 1)
	:: count_of(load(CONTROL)) > 0 && count_of(load(CONTROL)) < count_of(before) ->
		if :: is_running(load(CONTROL)) -> crew_start(0, CORE) :: else fi
	:: else
	fi;
	notify(IDLE_WORKERS)
}

/* Sets `ok` unless the job was withdrawn. */
inline offer(task) {
	ok = true;
	if
	:: is_job(task) ->
		atomic {
			fenced;
			if
			:: phase == LOOSE -> phase = QUEUED; offered_by = me
			:: else -> release_job(); ok = false
			fi
		}
	:: else
	fi;
	if :: ok -> queue_offer(task) :: else -> room_free() fi
}

inline recheck(task) {
	if
	:: no_recheck || (load(CONTROL) == before && before != 0) -> notify(IDLE_WORKERS)
	:: else ->
		if
		:: is_running(load(CONTROL)) || no_take_back -> ensure_worker()
		:: else -> take_back(task)
		fi
	fi
}

inline queue_or_overflow(task) {
	room_take();
	if
	:: ok ->
		offer(task);
		if :: ok -> recheck(task) :: else fi
	:: else ->
		crew_start(task, MAX);
		verdict = (ok -> ADMITTED : (is_running(load(CONTROL)) -> SATURATED : SHUT_DOWN))
	fi
}

/* Sets `verdict`. */
inline admit(task) {
	d_step { before = load(CONTROL); verdict = ADMITTED; ok = false }
	if
	:: !is_running(before) -> verdict = SHUT_DOWN
	:: else ->
		if :: before < CORE -> crew_start(task, CORE) :: else fi;
		if :: ok :: else -> queue_or_overflow(task) fi
	fi;
	before = 0;
	ok = false
}

inline try_execute(task) {
	admit(task);
	d_step { answer[task] = verdict; verdict = 0 }
}

/* For a queue that is not overdrawn. Sets `verdict`. */
inline enqueue_owed(task) {
	d_step { before = load(CONTROL); verdict = ADMITTED }
	if
	:: is_serving(before) ->
		offer(task);
		if
		:: ok && !is_serving(load(CONTROL)) -> take_back(task)
		:: ok && is_serving(load(CONTROL)) ->
			if :: is_running(load(CONTROL)) -> crew_start(0, CORE) :: else fi;
			ensure_worker()
		:: else
		fi
	:: else -> room_free(); verdict = SHUT_DOWN
	fi;
	before = 0;
	ok = false
}
