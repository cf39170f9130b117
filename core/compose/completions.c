/* A queue of ended futures, with a descriptor that is set while it is not empty. */
#include "../future.h"
#include "../os/event.h"

struct watch {
	struct tpe_listener listener;
	STAILQ_ENTRY(watch) link;
	tpe_completions *queue;
	tpe_completion entry;
};

struct tpe_completions {
	uint16_t generation; /* constant: of fork() */
	uint32_t references; /* atomic: the handle, and each future that has yet to end */
	struct tpe_spinlock lock;
	int event;                  /* guarded by lock; -1 once destroyed */
	STAILQ_HEAD(, watch) ready; /* guarded by lock */
};

static int check_queue(const tpe_completions *queue)
{
	if (!queue)
		return -EINVAL;
	return tpe_inherited(queue->generation) ? -ECHILD : 0;
}

static void release_queue(tpe_completions *queue)
{
	if (tpe_drop_reference(&queue->references))
		free(queue);
}

static tpe_completion consume(struct watch *watch)
{
	const tpe_completion entry = watch->entry;

	tpe_cell_free(watch);
	return entry;
}

static void future_ended(struct tpe_listener *listener, struct tpe_listener **pending)
{
	struct watch *const watch = TPE_CONTAINER(listener, struct watch, listener);
	tpe_completions *const queue = watch->queue;

	(void)pending;
	tpe_lock(&queue->lock);
	const bool wanted = queue->event >= 0;

	if (wanted) {
		if (STAILQ_EMPTY(&queue->ready))
			tpe_event_set(queue->event);
		STAILQ_INSERT_TAIL(&queue->ready, watch, link);
	}
	tpe_unlock(&queue->lock);
	release_queue(queue);
	if (!wanted)
		tpe_future_release(consume(watch).future);
}

int tpe_completions_create(tpe_completions **out)
{
	if (!out)
		return -EINVAL;
	*out = NULL;

	tpe_completions *const queue = tpe_fork_watch() == 0 ? calloc(1, sizeof(*queue)) : NULL;
	const int event = queue ? tpe_event_open() : -ENOMEM;

	if (event < 0) {
		free(queue);
		return event;
	}
	queue->generation = tpe_fork_generation;
	queue->references = 1;
	queue->event = event;
	STAILQ_INIT(&queue->ready);
	*out = queue;
	return 0;
}

int tpe_completions_watch(tpe_completions *queue, tpe_future *future, void *tag)
{
	const int status = check_queue(queue) != 0 ? check_queue(queue) : tpe_future_check(future);

	if (status != 0)
		return status;

	struct watch *const watch = tpe_cell_new();

	if (!watch)
		return -ENOMEM;
	*watch = (struct watch){
	        .listener.notify = future_ended, .queue = queue, .entry = {future, tag}};
	tpe_add(&queue->references, 1);
	tpe_future_listen(future, &watch->listener);
	return 0;
}

int tpe_completions_fd(const tpe_completions *queue)
{
	return check_queue(queue) != 0 ? check_queue(queue) : queue->event;
}

size_t tpe_completions_take(tpe_completions *queue, tpe_completion *out, size_t capacity)
{
	size_t count = 0;

	if (check_queue(queue) != 0 || !out)
		return 0;
	tpe_lock(&queue->lock);
	while (count < capacity && !STAILQ_EMPTY(&queue->ready)) {
		struct watch *const watch = STAILQ_FIRST(&queue->ready);

		STAILQ_REMOVE_HEAD(&queue->ready, link);
		out[count++] = consume(watch);
	}
	if (count > 0 && STAILQ_EMPTY(&queue->ready) && queue->event >= 0)
		tpe_event_clear(queue->event);
	tpe_unlock(&queue->lock);
	return count;
}

void tpe_completions_destroy(tpe_completions *queue)
{
	tpe_completion entry;

	if (check_queue(queue) != 0)
		return;
	tpe_lock(&queue->lock);
	tpe_event_close(queue->event);
	queue->event = -1;
	tpe_unlock(&queue->lock);
	while (tpe_completions_take(queue, &entry, 1) == 1)
		tpe_future_release(entry.future);
	release_queue(queue);
}
