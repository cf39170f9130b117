/* core/backpressure.c, without the deadlines and periodic retries that could hide a lost wake-up. */
byte workers_awaiting_room;

#define may_go_on (vacant > 0 || !is_running(load(CONTROL)))

inline sleep_until_woken() {
	do
	:: woken -> break
	:: else -> parker_sleep()
	od
}

/* May set `verdict` to DEADLOCKED. */
inline sleep_unless_deadlocked() {
	d_step { fenced; workers_awaiting_room = workers_awaiting_room + !count_after_check }
	d_step {
		!pool_lock;
		ok = workers_awaiting_room + count_after_check >= count_of(memory[CONTROL]) ||
		     any_worker_is_all
	}
	if :: count_after_check -> workers_awaiting_room++ :: else fi;
	if
	:: ok -> verdict = (may_go_on -> 0 : DEADLOCKED)
	:: else -> sleep_until_woken()
	fi;
	workers_awaiting_room--
}

inline seek_room() {
	add(BLOCKED_SUBMITTERS, ONE_SEARCHING);
	if
	:: may_go_on /* spin() */
	:: seekers_park(BLOCKED_SUBMITTERS);
		if
		:: may_go_on && !no_look_for_room
		:: else -> if :: me < WORKERS -> sleep_unless_deadlocked() :: else -> sleep_until_woken() fi
		fi;
		seekers_unpark(BLOCKED_SUBMITTERS)
	fi;
	add(BLOCKED_SUBMITTERS, -ONE_SEARCHING)
}

inline pass_on() {
	if
	:: all_parked(load(BLOCKED_SUBMITTERS)) && !no_passing_on_room ->
		if :: vacant > 0 -> wake_one(BLOCKED_SUBMITTERS) :: else fi
	:: else
	fi
}

/* For a task that has been refused once. */
inline await_room(task) {
	bool deadlocked;

	do
	:: seek_room();
		deadlocked = verdict == DEADLOCKED;
		admit(task);
		if :: verdict != SATURATED || deadlocked -> break :: else fi
	od;
	pass_on();
	d_step {
		answer[task] = (verdict == SATURATED -> DEADLOCKED : verdict);
		verdict = 0;
		deadlocked = false
	}
}
