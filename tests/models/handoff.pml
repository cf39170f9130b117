/*
 * The hand-off credit of the synchronous queue, against a worker that expires. A task is taken only
 * for a worker that is free to run it: the first task needs the second beside it, if that is taken.
 *
 * Stands for: tpe_worker_become_available(), settle_place(), tpe_crew_retire(), wind_down(),
 * tpe_room_take(), tpe_room_free(), admit(), start_for_overflow().
 *
 * fails: retire_without_repaying -> task_stranded
 * fails: lend_while_busy -> task_stranded
 */
#define CORE 0
#define MAX 2
#define LASTING 0
#define WORKERS 2
#define PRESTARTED 1
#define CLIENTS 1
#define TASKS 2
#define CAPACITY 0
#include "parts/pool.pml"
#include "parts/plain.pml"

#define start_clients() run Submitter(WORKERS, 1, 2)

inline perform() {
	entry == 2 || finished[2] || answer[2] == SATURATED;
	give_outcome(entry)
}

#define check_at_rest() forbid(credit_unbalanced, memory[PLACES_FREED] != memory[PLACES_TAKEN])
#include "parts/worker.pml"
