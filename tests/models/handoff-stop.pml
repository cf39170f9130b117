/*
 * A hand-off against either kind of shutdown. A drain takes only what overdrew the room, so any
 * other task must go to a worker, even after a stop, or back to its submitter.
 *
 * Stands for: tpe_is_serving(), tpe_crew_retire(), wind_down(), shut_down(), recheck(),
 * tpe_backlog_take_back(), tpe_backlog_drain().
 *
 * fails: stop_abandons_hand_offs -> task_stranded
 * fails: no_take_back -> task_stranded
 */
#define CORE 0
#define MAX 1
#define LASTING 0
#define WORKERS 2
#define PRESTARTED 1
#define CLIENTS 2
#define TASKS 1
#define CAPACITY 0
#define SHUTS_DOWN
#include "parts/pool.pml"
#include "parts/plain.pml"

inline start_clients() {
	run Submitter(WORKERS, 1, 1);
	run Closer(WORKERS + 1)
}

#define perform() give_outcome(entry)
#define check_at_rest() forbid(credit_unbalanced, memory[PLACES_FREED] != memory[PLACES_TAKEN])
#include "parts/worker.pml"
