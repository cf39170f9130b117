/*
 * The pool, for a model that has defined its sizes:
 *
 *   CORE, MAX, LASTING   as in struct tpe_pool; they never change
 *   WORKERS, CLIENTS     how many threads can be workers at once, and how many others there are
 *   PRESTARTED, TASKS    how many workers there are at first, and how many tasks in all
 *
 * and optionally CAPACITY, JOB, SHUTS_DOWN and OBSERVED. Steps that nothing could see without these
 * are left out. Inlines keep the names of the functions, without tpe_.
 */
#define THREADS (WORKERS + CLIENTS)
#define QUEUE_SLOTS (TASKS + 1)

/* Nothing tells TERMINATED from TIDYING here. */
#define RUNNING 0
#define SHUTDOWN 1
#define STOP 2
#define TIDYING 3
#define ONE_STATE 8
#define state_of(control) ((control) / ONE_STATE)
#define count_of(control) ((control) % ONE_STATE)
#define is_running(control) ((control) < ONE_STATE)

/* What every thread declares. `i` is 0 between steps. */
#define REGISTERS byte entry, before, i; mtype verdict; bool ok

#include "switches.pml"
#include "memory.pml"
#include "outcomes.pml"
#include "seekers.pml"
#include "queue.pml"
#include "lifecycle.pml"
#include "crew.pml"
#include "submit.pml"
