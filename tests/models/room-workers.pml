/*
 * Workers that wait for room in their own pool. The queue is full. The first task waits for room,
 * and the second may: if both do, one is told of the deadlock, and otherwise none is.
 *
 * Stands for: sleep_unless_deadlocked(), is_deadlocked(), tpe_await_room().
 *
 * fails: count_after_check -> submitter_stuck
 * fails: any_worker_is_all -> false_deadlock
 */
#define CORE 2
#define MAX 2
#define LASTING 2
#define WORKERS 2
#define PRESTARTED 0
#define CLIENTS 0
#define TASKS 5
#define CAPACITY 1
#include "parts/pool.pml"
#include "parts/backpressure.pml"

bool both_wait;

inline start_clients() {
	if :: both_wait = true :: answer[4] = SATURATED fi;
	reserve(1);
	reserve(2);
	answer[1] = ADMITTED;
	answer[2] = ADMITTED;
	start_queued(5)
}

/* Task 1 submits 3, and 2 submits 4. */
inline perform() {
	byte child;

	atomic {
		give_outcome(entry);
		child = (entry == 1 || (entry == 2 && both_wait) -> entry + 2 : 0)
	}
	if :: child -> await_room(child); child = 0 :: else fi
}

#define check_at_rest() forbid(false_deadlock, !both_wait && answer[3] == DEADLOCKED)
#include "parts/worker.pml"
