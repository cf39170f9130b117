/*
 * The idleness survey against a holder that takes a task out of the queue and puts it back, as
 * eviction does with a timer.
 *
 * Stands for: is_idle(), survey_workers(), tpe_is_held(), tpe_pool_leave(), tpe_pool_evict(),
 * tpe_enqueue_owed().
 *
 * fails: no_hold_count -> idle_too_soon
 */
#define CORE 1
#define MAX 1
#define LASTING 1
#define WORKERS 1
#define PRESTARTED 1
#define CLIENTS 2
#define TASKS 1
#define OBSERVED
#include "parts/pool.pml"
#include "parts/survey.pml"

proctype Evictor(byte me) {
	REGISTERS;

	hold_pool();
	queue_poll();
	if :: entry -> enqueue_owed(1) :: else fi;
	leave_pool()
}

inline start_clients() {
	start_queued(1);
	run Evictor(WORKERS);
	run Observer(WORKERS + 1)
}

#define perform() give_outcome(entry)
#include "parts/worker.pml"
