/* core/crew.c. Threads 0 to WORKERS - 1 are there to be started, and starting one never fails. */
bool in_use[WORKERS];
bool linked[WORKERS];
byte first_task[WORKERS];
bool lends_place[WORKERS];

#define IDLE 0
#define LOOKING 1
#define BUSY 2
#define ONE_TURN 4

#define is_serving(control) \
	(state_of(control) <= (HAND_OFF && !stop_abandons_hand_offs -> STOP : SHUTDOWN))
#define wants_worker(control, task, limit) \
	(count_of(control) < (limit) && (task -> is_running(control) : is_serving(control)))

inline reserve(task) {
	do :: in_use[i] -> i++ :: else -> break od;
	in_use[i] = true;
	linked[i] = true;
	first_task[i] = task;
#ifdef OBSERVED
	memory[ACTIVITY(i)] = (task -> ONE_TURN + BUSY : IDLE);
#endif
	i = 0;
	memory[CONTROL]++
}

/* tpe_crew_start(). Sets `ok` if it has started a worker. It waits for a thread that is not in use. */
inline crew_start(task, limit) {
	ok = false;
	if
	:: wants_worker(load(CONTROL), task, limit) ->
		if
		:: fenced && !pool_lock && !wants_worker(memory[CONTROL], task, limit)
		:: d_step {
			fenced && !pool_lock && wants_worker(memory[CONTROL], task, limit) &&
			        count_of(memory[CONTROL]) + lingering < WORKERS;
			if :: count_of(memory[CONTROL]) == LASTING -> wake_all(IDLE_WORKERS) :: else fi;
			reserve(task);
			ok = true
		}
		fi
	:: else
	fi
}

#define unwanted(control) (!is_serving(control))

/* tpe_crew_retire(), which leaves `linked` false if the worker has retired. */
inline crew_retire(expired) {
	lock(pool_lock);
	ok = !is_running(memory[CONTROL]) || (expired && count_of(memory[CONTROL]) > LASTING);
	if
	:: ok && is_running(memory[CONTROL]) && lends_place[me] && !retire_without_repaying ->
		room_take();
		lends_place[me] = !ok
	:: else
	fi;
	if
	:: ok ->
		add(CONTROL, -1);
		if
		:: d_step {
			unwanted(memory[CONTROL]) || retire_without_size || queue_is_empty;
			linked[me] = false;
			lingering++
		}
		:: !unwanted(memory[CONTROL]) && !retire_without_size && queue_has_entries ->
			add(CONTROL, 1)
		fi
	:: else
	fi;
	unlock(pool_lock)
}

/* wind_down() and tpe_crew_depart() */
inline depart() {
#ifdef CAPACITY
	if
	:: lends_place[me] -> room_overdraw(); lends_place[me] = false
	:: else
	fi;
	wake_all(BLOCKED_SUBMITTERS);
#endif
	wake_observers();
	d_step { fenced && !pool_lock; lingering--; in_use[me] = false }
	try_terminate()
}
