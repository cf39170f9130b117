/*
 * Either kind of shutdown against submissions: each task is refused or has one outcome, and the pool
 * terminates after the last of those.
 *
 * Stands for: shut_down(), tpe_try_terminate(), tpe_pool_enter(), tpe_pool_leave(),
 * tpe_close_holds(), tpe_backlog_drain(), tpe_backlog_take_back(), admit(), recheck(),
 * is_dismissed(), tpe_crew_retire(), tpe_crew_depart().
 *
 * fails: no_take_back -> task_stranded
 * fails: shutdown_wakes_nobody -> no_termination
 * fails: terminate_despite_holds -> outcome_after_termination
 * fails: leave_without_terminating -> no_termination
 * fails: size_without_lock -> task_stranded
 */
#define CORE 1
#define MAX 1
#define LASTING 1
#define WORKERS 1
#define PRESTARTED 0
#define CLIENTS 3
#define TASKS 2
#define SHUTS_DOWN
#include "parts/pool.pml"
#include "parts/plain.pml"

inline start_clients() {
	run Submitter(WORKERS, 1, 1);
	run Submitter(WORKERS + 1, 2, 2);
	run Closer(WORKERS + 2)
}

#define perform() give_outcome(entry)
#define check_at_rest() skip
#include "parts/worker.pml"
