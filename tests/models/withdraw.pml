/*
 * A job is cancelled at any moment, as a group's member can be, against its submitter, a worker and
 * either kind of shutdown. It has one outcome, and its place and each reference go once.
 *
 * Stands for: tpe_future_cancel(), tpe_job_withdraw(), tpe_job_enter_queue(),
 * tpe_job_leave_queue(), tpe_job_take_loose(), run_job(), tpe_backlog_release(),
 * tpe_backlog_sweep() without its bulk removal, withdraw_refused().
 *
 * fails: run_dead_entries -> second_outcome
 * fails: dead_entry_frees_place -> places_unbalanced
 * fails: cancel_without_hold -> outcome_after_termination
 */
#define CORE 1
#define MAX 1
#define LASTING 1
#define WORKERS 1
#define PRESTARTED 1
#define CLIENTS 3
#define TASKS 1
#define CAPACITY 1
#define JOB 1
#define SHUTS_DOWN
#include "parts/pool.pml"

/* Consumes a reference. */
inline end_job() {
	atomic { fenced; give_outcome(JOB); phase = ENDED; release_job() }
}

inline drain_entry() {
	take_loose();
	if :: entry -> end_job() :: else fi
}

inline drain_extensions() {
	skip
}

proctype Submitter(byte me) {
	REGISTERS;

	admit(JOB);
	atomic {
		fenced;
		if :: verdict != ADMITTED -> release_job() :: else fi;
		if
		:: verdict != ADMITTED && phase == LOOSE -> phase = ENDED; answer[JOB] = verdict
		:: else -> answer[JOB] = ADMITTED /* or cancelled first, which was its outcome */
		fi
	}
}

/* A job that is cancelled while loose is not the pool's yet, so termination does not wait for it. */
proctype Canceller(byte me) {
	REGISTERS;

	atomic {
		fenced;
		if
		:: phase == LOOSE ->
			forbid(second_outcome, finished[JOB]);
			finished[JOB] = true;
			phase = ENDED
		:: phase == QUEUED ->
			ok = !closed;
			if :: cancel_without_hold :: else -> begin_hold() fi;
			dead_entries++;
			references++;
			phase = TAKEN;
			entry = JOB
		:: else
		fi
	}
	if
	:: entry ->
		room_free();
		if
		:: ok -> end_job()
		:: else -> atomic { finished[JOB] = true; release_job() } /* offered too late */
		fi;
		if :: cancel_without_hold :: else -> leave_pool() fi
	:: else
	fi
}

inline start_clients() {
	run Submitter(WORKERS);
	run Canceller(WORKERS + 1);
	run Closer(WORKERS + 2)
}

#define perform() end_job()

inline check_at_rest() {
	forbid(places_unbalanced, memory[PLACES_FREED] != memory[PLACES_TAKEN]);
	forbid(job_leaked, references != 0);
	forbid(dead_entries_miscounted, dead_entries != 0)
}

#include "parts/worker.pml"
