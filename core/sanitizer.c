/* A queue that reports the tasks going through another queue to ThreadSanitizer. */
#include "sanitizer.h"

#include "pool.h"

#ifndef TPE_THREAD_SANITIZER

/* NOLINTBEGIN(readability-identifier-naming) */
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));
/* NOLINTEND(readability-identifier-naming) */

struct watched_match {
	tpe_match_fn *match;
	void *context;
};

/* One address for all tasks would order unrelated ones, and so hide the program's own races. */
static const void *meeting_point(const tpe_task *task)
{
	static uint64_t points[4096];
	const uint64_t mixed = ((uintptr_t)task->run + (uintptr_t)task->arg) * 0x9e3779b97f4a7c15;

	return &points[mixed >> 52];
}

/* The sanitizer would see an uninstrumented queue's memcpy() and mmap(), but not its locks. */
static const struct tpe_module *enter(const struct tpe_queue *queue)
{
	if (!queue->instrumented && AnnotateIgnoreWritesBegin)
		AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
	return &queue->module;
}

static size_t leave(const struct tpe_queue *queue, size_t result)
{
	if (!queue->instrumented && AnnotateIgnoreWritesEnd)
		AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
	return result;
}

static bool received(bool found, const tpe_task *task)
{
	if (found)
		__tsan_acquire(meeting_point(task));
	return found;
}

static int watched_offer(void *self, const tpe_task *task)
{
	const struct tpe_module *const inner = enter(self);

	__tsan_release(meeting_point(task));
	return leave(self, inner->ops.queue.offer(inner->self, task) == 0) ? 0 : -ENOMEM;
}

static bool watched_poll(void *self, tpe_task *out)
{
	const struct tpe_module *const inner = enter(self);

	return received(leave(self, inner->ops.queue.poll(inner->self, out)), out);
}

static bool watched_evict(void *self, const tpe_task *newcomer, tpe_task *out)
{
	const struct tpe_module *const inner = enter(self);

	return received(leave(self, inner->ops.queue.evict(inner->self, newcomer, out)), out);
}

static size_t watched_size(void *self)
{
	const struct tpe_module *const inner = enter(self);

	return leave(self, inner->ops.queue.size(inner->self));
}

static bool match_and_receive(const tpe_task *task, void *context)
{
	const struct watched_match *const watched = context;

	return received(watched->match(task, watched->context), task);
}

static size_t watched_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	const struct tpe_module *const inner = enter(self);
	struct watched_match watched = {match, context};

	return leave(self,
	             inner->ops.queue.remove(inner->self, match_and_receive, &watched, limit));
}

static void watched_trim(void *self)
{
	const struct tpe_module *const inner = enter(self);

	inner->ops.queue.trim(inner->self);
	leave(self, 0);
}

void tpe_sanitizer_watch_queue(struct tpe_queue *queue, bool instrumented)
{
	if (!__tsan_acquire)
		return;
	queue->instrumented = instrumented;
	queue->self = queue;
	queue->ops = (tpe_queue_ops){
	        .offer = watched_offer,
	        .poll = watched_poll,
	        .size = watched_size,
	        .remove = watched_remove,
	        .evict = queue->ops.evict ? watched_evict : NULL,
	        .trim = queue->ops.trim ? watched_trim : NULL,
	};
}

#endif
