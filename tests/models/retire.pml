/*
 * The last worker retires while tasks are submitted: it stays, or a submitter starts another.
 *
 * Stands for: tpe_crew_retire(), tpe_crew_start(), wind_down(), await_entry(), admit(), recheck(),
 * tpe_ensure_worker().
 *
 * fails: retire_without_size -> task_stranded
 * fails: no_recheck -> task_stranded
 * fails: size_without_lock -> task_stranded
 * holds: size_without_lock no_buffering
 */
#define CORE 1
#define MAX 1
#define LASTING 0
#define WORKERS 2
#define PRESTARTED 1
#define CLIENTS 1
#define TASKS 2
#include "parts/pool.pml"
#include "parts/plain.pml"

#define start_clients() run Submitter(WORKERS, 1, 2)
#define perform() give_outcome(entry)
#define check_at_rest() forbid(worker_never_expired, memory[CONTROL] != 0)
#include "parts/worker.pml"
