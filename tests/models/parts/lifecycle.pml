/* core/lifecycle.c and the holds of core/visit.c. */
bool pool_lock;
byte lingering, holds_ended;

#define CLOSED 64
#define closed (memory[HOLDS] == CLOSED)
#define winding_down_without_workers(control) \
	((control) == SHUTDOWN * ONE_STATE || (control) == STOP * ONE_STATE)

inline advance(state) {
	d_step {
		fenced;
		if
		:: state_of(memory[CONTROL]) < state ->
			memory[CONTROL] = state * ONE_STATE + count_of(memory[CONTROL])
		:: else
		fi
	}
}

inline try_terminate() {
#ifdef SHUTS_DOWN
	if
	:: winding_down_without_workers(load(CONTROL)) ->
		lock(pool_lock);
		if
		:: winding_down_without_workers(memory[CONTROL]) && lingering == 0 ->
			if
			:: queue_is_empty ->
				if
				:: d_step { memory[HOLDS] == 0 || terminate_despite_holds; memory[HOLDS] = CLOSED }
					advance(TIDYING)
				:: else
				fi
			:: queue_has_entries
			fi
		:: else
		fi;
		unlock(pool_lock)
	:: else
	fi
#else
	skip
#endif
}

/* Part of a step that is fenced. The pool cannot close under a hold, so `closed` says if it took. */
inline begin_hold() {
	if :: !closed -> memory[HOLDS]++ :: else fi
}

inline hold_pool() {
	d_step { fenced; begin_hold() }
}

inline leave_pool() {
#ifdef OBSERVED
	d_step { fenced; holds_ended++ }
#endif
	if
	:: fenced && closed
	:: d_step { fenced && !closed && memory[HOLDS] > 1; memory[HOLDS]-- }
	:: d_step { fenced && memory[HOLDS] == 1; memory[HOLDS]-- }
		wake_observers();
		if :: leave_without_terminating :: else -> try_terminate() fi
	fi
}

/* tpe_backlog_drain() */
inline drain() {
	do
	:: queue_is_empty -> break
	:: queue_has_entries ->
		if :: has_backlog :: else -> break fi;
		queue_poll();
		if
		:: entry -> backlog_release()
		:: else
		fi;
		if
		:: entry -> drain_entry(); entry = 0
		:: else
		fi
	od
}

inline shut_down(state) {
	hold_pool();
	atomic { !pool_lock && fenced; advance(state) }
	if
	:: shutdown_wakes_nobody
	:: else -> wake_all(IDLE_WORKERS); wake_all(BLOCKED_SUBMITTERS)
	fi;
	if
	:: state == STOP ->
		if :: keys_before_queue -> drain_extensions() :: else fi;
		drain();
		drain_extensions()
	:: else
	fi;
	leave_pool()
}
