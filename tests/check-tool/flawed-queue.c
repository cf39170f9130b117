/* An array behind a mutex. */
#include "flaw.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { CAPACITY = 100, SLOTS = 1 << 16, UNLUCKY_OFFER = 50 };

struct queue {
	pthread_mutex_t lock;
	size_t count, offers;
	tpe_task tasks[SLOTS];
};

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	const int result = read_flaw(options);

	(void)data;
	if (result != 0)
		return result;
	if (has_flaw("exits"))
		exit(EXIT_SUCCESS);
	struct queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		return tpe_error_set(error, -ENOMEM, "no memory for the queue");
	pthread_mutex_init(&queue->lock, NULL);
	*self = queue;
	return 0;
}

static int offer(void *self, const tpe_task *task)
{
	struct queue *queue = self;
	tpe_task copy = *task;

	if (has_flaw("forgets-drop"))
		copy.drop = NULL;
	if (has_flaw("forgets-flags"))
		copy.flags = 0;
	/* Only the torture submits from workers. */
	if (has_flaw("loses-nested") && tpe_worker_index() >= 0 && tpe_task_is_plain(task))
		return 0;
	pthread_mutex_lock(&queue->lock);
	const bool unlucky = ++queue->offers == UNLUCKY_OFFER;

	if (!unlucky || !has_flaw("loses"))
		queue->tasks[queue->count++] = copy;
	pthread_mutex_unlock(&queue->lock);
	if (unlucky && has_flaw("crashes"))
		raise(SIGSEGV);
	while (unlucky && has_flaw("hangs"))
		pause();
	return 0;
}

static void cut(struct queue *queue, size_t index)
{
	queue->count--;
	memmove(&queue->tasks[index], &queue->tasks[index + 1],
	        (queue->count - index) * sizeof(tpe_task));
}

static bool poll_task(void *self, tpe_task *out)
{
	struct queue *queue = self;

	pthread_mutex_lock(&queue->lock);
	const bool found = queue->count > 0;

	if (found) {
		const size_t index = has_flaw("reverses") ? queue->count - 1 : 0;

		*out = queue->tasks[index];
		if (has_flaw("repeats") && queue->count == UNLUCKY_OFFER)
			queue->tasks[1] = *out;
		cut(queue, index);
	}
	pthread_mutex_unlock(&queue->lock);
	return found;
}

static size_t size(void *self)
{
	struct queue *queue = self;

	pthread_mutex_lock(&queue->lock);
	const size_t count = queue->count;

	pthread_mutex_unlock(&queue->lock);
	return count;
}

static size_t remove_tasks(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct queue *queue = self;
	const size_t unseen = has_flaw("misses-last") && limit == 1;
	size_t removed = 0;

	pthread_mutex_lock(&queue->lock);
	for (size_t i = 0; i + unseen < queue->count;) {
		if (removed == limit && !has_flaw("ignores-limit"))
			break;
		if (match(&queue->tasks[i], context)) {
			cut(queue, i);
			removed++;
		} else {
			i++;
		}
	}
	pthread_mutex_unlock(&queue->lock);
	return removed;
}

static uint64_t capacity(void *self)
{
	(void)self;
	return CAPACITY;
}

static const tpe_queue_ops ops = {
        .struct_size = sizeof(ops),
        .name = "flawed-queue",
        .create = create,
        .destroy = free,
        .offer = offer,
        .poll = poll_task,
        .size = size,
        .remove = remove_tasks,
        .capacity = capacity,
};
TPE_EXPORT_QUEUE(ops);
