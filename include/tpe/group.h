/* Groups of tasks, and parallel loops. */
#ifndef TPE_GROUP_H
#define TPE_GROUP_H

#include <tpe/future.h>
#include <tpe/task.h>

/**
 * tpe_group_create - wait for and cancel tasks together
 *
 * tpe_group_execute() and tpe_group_submit() add a member, as tpe_execute() and tpe_submit_call()
 * do. Members may add members.
 *
 * tpe_group_wait() waits until every member has ended. A worker of the same pool meanwhile runs the
 * group's queued members and no other task, so recursion finishes even on one worker. An
 * interrupted wait cancels the members not yet started, waits for the running ones, and returns
 * -EINTR. A wait that sees the group empty ends a round, and the group is as new.
 * tpe_group_error() then gives that round's first failure, or else why its first member was
 * dropped, or 0.
 *
 * tpe_group_cancel() drops the members not yet started and interrupts the running ones. Until the
 * round ends, new members are refused with -ECANCELED.
 *
 * tpe_group_destroy() waits, whatever happens, and frees the group. Called from a member it cannot
 * wait, and the last member to end frees the group. NULL is a no-op. A group may be waited for and
 * destroyed after its pool.
 *
 * # Return value
 *
 * tpe_group_wait() returns 0, -TPE_EFAILED if a member failed, else -ECANCELED if one was dropped
 * or the group was cancelled. It can return -ETIMEDOUT, with the members still going, -EINTR, and
 * -EDEADLK from a member.
 */
TPE_API int tpe_group_create(tpe_group **out, tpe_pool *pool);
TPE_API int tpe_group_execute(tpe_group *group, tpe_run_fn *run, void *arg);
TPE_API int tpe_group_submit(tpe_group *group, const tpe_call *call, tpe_future **out);
TPE_API int tpe_group_wait(tpe_group *group, tpe_duration timeout);
TPE_API int tpe_group_error(const tpe_group *group);
TPE_API void tpe_group_cancel(tpe_group *group);
TPE_API void tpe_group_destroy(tpe_group *group);

/**
 * tpe_parallel_for - run a loop on a pool
 *
 * Calls `body` on ranges that together cover each index from `begin` to before `end` once. Every
 * range but the last has `grain` indexes; with a grain of 0 the sizes adapt to the work. The caller
 * takes part, so the loop nests, and finishes even if the pool is full or shut down or the caller
 * is interrupted. It never calls the policy. With a grain of 0, a body whose last loop took only
 * microseconds starts without the pool, which is called in if this loop takes longer.
 *
 * # Return value
 *
 * 0, also for an empty range. -EINVAL for a reversed one. -TPE_EFAILED if the body called
 * tpe_fail() or ended a worker's thread; the other ranges have still run. -ECHILD in the child of a
 * body's fork(), unless the caller ran the whole loop alone.
 */
typedef void tpe_range_fn(size_t begin, size_t end, void *arg);
TPE_API int tpe_parallel_for(tpe_pool *pool, size_t begin, size_t end, size_t grain,
                             tpe_range_fn *body, void *arg);

#endif
