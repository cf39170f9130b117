/* Tasks that declare that they are about to block. */
#include "run.h"

static void count_blocked(tpe_pool *pool, int change)
{
	pthread_mutex_lock(&pool->lock);
	pool->blocked_workers += change;
	tpe_publish_limits(pool);
	pthread_mutex_unlock(&pool->lock);
}

/* Whether no frame of the thread, other than this one, has declared that it blocks. */
static bool is_only_blocker(const struct tpe_frame *frame)
{
	for (frame = frame->outer; frame; frame = frame->outer) {
		if (frame->blocking)
			return false;
	}
	return true;
}

void tpe_blocking_begin(void)
{
	struct tpe_frame *const frame = tpe_this_thread.frame;
	const struct tpe_worker *const worker = tpe_this_thread.worker;

	if (!frame || !worker || tpe_inherited(worker->pool->generation))
		return;
	if (frame->blocking++ == 0 && is_only_blocker(frame)) {
		count_blocked(worker->pool, 1);
		tpe_crew_start(worker->pool, NULL, &worker->pool->core_workers);
	}
}

void tpe_blocking_abandon(struct tpe_frame *frame)
{
	tpe_pool *const pool = frame->thread->worker->pool;

	frame->blocking = 0;
	if (is_only_blocker(frame) && !tpe_inherited(pool->generation))
		count_blocked(pool, -1);
}

void tpe_blocking_end(void)
{
	struct tpe_frame *const frame = tpe_this_thread.frame;

	if (frame && frame->blocking && --frame->blocking == 0)
		tpe_blocking_abandon(frame);
}
