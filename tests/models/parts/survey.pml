/* tpe_pool_await_idle() of core/await.c, for a pool that has work until the last task has run. */
mtype = { YES, NO, UNSURE };

/* Sets `verdict`, and adds to `turns`. */
inline survey_workers(turns) {
	verdict = YES;
	do
	:: d_step {
		worker < WORKERS && verdict != NO;
		if
		:: linked[worker] && memory[ACTIVITY(worker)] % ONE_TURN == BUSY -> verdict = NO
		:: linked[worker] && memory[ACTIVITY(worker)] % ONE_TURN == LOOKING -> verdict = UNSURE
		:: else
		fi;
		turns = turns + (linked[worker] && !no_turns -> memory[ACTIVITY(worker)] / ONE_TURN : 0);
		worker++
	}
	:: else -> break
	od;
	atomic { worker = 0; verdict = (memory[HOLDS] > 0 -> NO : verdict) }
	turns = turns + (no_hold_count -> 0 : holds_ended)
}

inline is_idle() {
	lock(pool_lock);
	survey_workers(turns_before);
	if
	:: verdict == NO
	:: verdict != NO && queue_has_entries -> verdict = NO
	:: verdict != NO && queue_is_empty ->
		if
		:: one_survey -> turns_after = turns_before
		:: else -> survey_workers(turns_after)
		fi
	fi;
	d_step {
		pool_lock = false;
		verdict = (verdict == YES && turns_before != turns_after -> UNSURE : verdict);
		turns_before = 0;
		turns_after = 0
	}
}

bool has_seen_idle;

proctype Observer(byte me) {
	byte worker, turns_before, turns_after;
	mtype verdict;

	add(OBSERVERS, 1);
	do
	:: is_idle();
		if
		:: verdict == YES -> break
		:: verdict == NO -> parker_sleep()
		:: verdict == UNSURE
		fi
	od;
	forbid(idle_too_soon, !finished[TASKS]);
	has_seen_idle = true
}

inline check_at_rest() {
	forbid(observer_stuck, !has_seen_idle)
}
