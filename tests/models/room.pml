/*
 * Waiting for room: no submitter sleeps beside a vacant place. Two wait for a full queue of two, and
 * the worker frees no more than those two places until both have been admitted.
 *
 * Stands for: tpe_await_room(), seek_room(), park() and pass_on() of backpressure.c,
 * tpe_room_take(), tpe_room_free(), settle_place().
 *
 * fails: no_look_for_room -> submitter_stuck
 * fails: no_passing_on_room -> submitter_stuck
 * fails: free_without_fence -> submitter_stuck
 * holds: free_without_fence no_buffering
 */
#define CORE 1
#define MAX 1
#define LASTING 1
#define WORKERS 1
#define PRESTARTED 1
#define CLIENTS 2
#define TASKS 4
#define CAPACITY 2
#include "parts/pool.pml"
#include "parts/backpressure.pml"

proctype Waiter(byte me; byte task) {
	REGISTERS;

	await_room(task)
}

inline start_clients() {
	start_queued(1);
	start_queued(2);
	run Waiter(WORKERS, 3);
	run Waiter(WORKERS + 1, 4)
}

inline perform() {
	entry != 2 || (answer[3] && answer[4]);
	give_outcome(entry)
}

#define check_at_rest() forbid(place_lost, memory[PLACES_FREED] != memory[PLACES_TAKEN])
#include "parts/worker.pml"
