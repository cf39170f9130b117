/*
 * Search, park and wake: no task waits while a worker sleeps. The first task needs the second to
 * run beside it, and no worker has a time limit that could hide a lost wake-up.
 *
 * Stands for: await_entry(), search(), park(), look(), admit(), tpe_summon_worker(),
 * tpe_seekers_*(), tpe_fifo_offer(), tpe_fifo_poll(), tpe_fifo_size().
 *
 * fails: no_look_after_parking -> task_stranded
 * fails: no_passing_on -> task_stranded
 * fails: size_without_lock -> task_stranded
 * holds: size_without_lock no_buffering
 */
#define CORE 2
#define MAX 2
#define LASTING 2
#define WORKERS 2
#define PRESTARTED 2
#define CLIENTS 2
#define TASKS 2
#include "parts/pool.pml"
#include "parts/plain.pml"

inline start_clients() {
	run Submitter(WORKERS, 1, 1);
	run Submitter(WORKERS + 1, 2, 2)
}

inline perform() {
	entry == 2 || finished[2];
	give_outcome(entry)
}

#define check_at_rest() skip
#include "parts/worker.pml"
