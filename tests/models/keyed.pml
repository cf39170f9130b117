/*
 * Two submitters of one key against either kind of shutdown. Each task is refused or has one
 * outcome before termination, and a stop hands them back in order. There is one strand's memory,
 * which a key that was idle uses again.
 *
 * Stands for: admit_keyed(), join_key(), wait_in_line(), tpe_strand_hold_pool(), advance(), requeue(),
 * end_turn(), tpe_strand_run(), tpe_strand_drop(), hand_back_waiting(), tpe_enqueue_owed(),
 * tpe_backlog_take_back(). The ready and waiting lists are one list here.
 *
 * fails: take_back_by_address -> refused_task_had_outcome
 * fails: strand_without_hold -> task_stranded
 * fails: keys_before_queue -> out_of_order
 * fails: join_after_stop -> task_stranded
 */
#define CORE 1
#define MAX 1
#define LASTING 1
#define WORKERS 1
#define PRESTARTED 1
#define CLIENTS 3
#define TASKS 2
#define JOB 3
#define SHUTS_DOWN
#include "parts/pool.pml"

bool shard_lock;
bool exists, admitted, holding, orphaned;
byte current, waiting; /* with two tasks, one at most waits */
bool has_joined, has_handed_back_waiting;
bool turn_holds[THREADS];

/* advance(). Sets `ok` if another task takes the turn. */
inline next_task() {
	d_step {
		fenced && !shard_lock;
		turn_holds[me] = turn_holds[me] || holding;
		holding = false;
		admitted = true;
		ok = waiting && state_of(memory[CONTROL]) < STOP;
		current = (ok -> waiting : 0);
		waiting = (ok -> 0 : waiting);
		orphaned = waiting != 0;
		exists = ok || orphaned;
		phase = LOOSE
	}
}

inline release_turn_hold() {
	if :: turn_holds[me] -> turn_holds[me] = false; leave_pool() :: else fi
}

/* end_turn() */
inline pass_strand_on() {
	do
	:: next_task();
		if :: ok -> enqueue_owed(JOB) :: else -> break fi;
		if :: verdict == ADMITTED -> break :: else -> give_outcome(current) fi
	od;
	verdict = 0;
	release_turn_hold()
}

/* After a stop no task takes the turn. */
inline drain_entry() {
	forbid(out_of_order, has_handed_back_waiting);
	entry = current;
	next_task();
	release_turn_hold();
	give_outcome(entry)
}

inline drain_extensions() {
	d_step {
		fenced && !shard_lock;
		entry = waiting;
		has_handed_back_waiting = waiting != 0;
		waiting = 0;
		exists = exists && !orphaned;
		orphaned = false
	}
	if :: entry -> give_outcome(entry); entry = 0 :: else fi
}

inline wait_in_line(task) {
	if
	:: !admitted && !holding && !strand_without_hold -> hold_pool(); holding = true
	:: else
	fi;
	if
	:: d_step {
		is_running(load(CONTROL)) || join_after_stop;
		waiting = task;
		answer[task] = ADMITTED
	}
	:: else -> answer[task] = SHUT_DOWN
	fi
}

proctype Submitter(byte me; byte task) {
	REGISTERS;

	if
	:: d_step { !shard_lock && exists; shard_lock = true }
		wait_in_line(task);
		unlock(shard_lock)
	:: d_step {
		!shard_lock && !exists && (task == 1 || has_joined); /* the other order is the same */
		has_joined = true;
		exists = true;
		admitted = false;
		current = task
	}
		admit(JOB);
		answer[task] = verdict;
		if :: verdict != ADMITTED -> pass_strand_on() :: else fi
	fi
}

inline start_clients() {
	run Submitter(WORKERS, 1);
	run Submitter(WORKERS + 1, 2);
	run Closer(WORKERS + 2)
}

/* tpe_strand_run(). A turn may end after any task. */
inline perform() {
	entry = 0;
	do
	:: give_outcome(current);
		next_task();
		if
		:: !ok -> break
		:: ok
		:: ok ->
			enqueue_owed(JOB);
			if :: verdict == ADMITTED -> break :: else fi
		fi
	od;
	verdict = 0;
	release_turn_hold()
}

#define check_at_rest() forbid(strand_leaked, exists)
#include "parts/worker.pml"
