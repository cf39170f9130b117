/*
 * The idleness survey against two workers, when the first task submits the second: the observer
 * returns, and not before both have run.
 *
 * Stands for: await(), is_idle(), survey_workers(), tpe_worker_show(), look(), await_entry(),
 * tpe_waitlist_join(), tpe_waitlist_wake().
 *
 * fails: one_survey -> idle_too_soon
 * fails: no_turns -> idle_too_soon
 * fails: no_looking -> idle_too_soon
 * fails: poll_without_fence -> idle_too_soon
 * holds: poll_without_fence no_buffering
 * fails: idle_wakes_nobody -> observer_stuck
 */
#define CORE 2
#define MAX 2
#define LASTING 2
#define WORKERS 2
#define PRESTARTED 2
#define CLIENTS 1
#define TASKS 2
#define OBSERVED
#include "parts/pool.pml"
#include "parts/survey.pml"

inline start_clients() {
	start_queued(1);
	run Observer(WORKERS)
}

inline perform() {
	give_outcome(entry);
	if :: entry == 1 -> try_execute(2) :: else fi
}

#include "parts/worker.pml"
