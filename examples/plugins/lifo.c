/*
 * A queue that serves the newest task first, for work that goes stale. It is only a container
 * under a mutex: the pool does the waiting, and enforces the capacity.
 *
 *     cc -shared -fPIC lifo.c $(pkg-config --cflags --libs tpe) -o lifo.so
 *     queue=lifo    queue=lifo:capacity=1024
 */
#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include <tpe/plugin.h>

struct entry {
	TAILQ_ENTRY(entry) link;
	tpe_task task;
};

struct lifo {
	uint64_t capacity;
	pthread_mutex_t lock;
	TAILQ_HEAD(entries, entry) entries; /* guarded by lock; the newest is first */
	size_t size;                        /* guarded by lock */
};

static int lifo_create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	int64_t capacity = 0;
	bool bounded = tpe_options_get_int(options, "capacity", 1, TPE_MAX_CAPACITY, &capacity);
	int status = tpe_options_check(options);

	(void)data;
	if (status != 0)
		return status;
	struct lifo *lifo = calloc(1, sizeof(*lifo));

	if (!lifo)
		return tpe_error_set(error, -ENOMEM, "no memory for the lifo queue");
	lifo->capacity = bounded ? (uint64_t)capacity : TPE_UNBOUNDED;
	pthread_mutex_init(&lifo->lock, NULL);
	TAILQ_INIT(&lifo->entries);
	*self = lifo;
	return 0;
}

static int lifo_offer(void *self, const tpe_task *task)
{
	struct lifo *lifo = self;
	struct entry *entry = malloc(sizeof(*entry));

	if (!entry)
		return -ENOMEM;
	entry->task = *task;
	pthread_mutex_lock(&lifo->lock);
	TAILQ_INSERT_HEAD(&lifo->entries, entry, link);
	lifo->size++;
	pthread_mutex_unlock(&lifo->lock);
	return 0;
}

/* Needs the lock. */
static tpe_task extract(struct lifo *lifo, struct entry *entry)
{
	tpe_task task = entry->task;

	TAILQ_REMOVE(&lifo->entries, entry, link);
	lifo->size--;
	free(entry);
	return task;
}

enum age { NEWEST, OLDEST };

static bool take(struct lifo *lifo, enum age age, tpe_task *out)
{
	pthread_mutex_lock(&lifo->lock);
	bool found = lifo->size > 0;

	if (found)
		*out = extract(lifo, age == NEWEST ? TAILQ_FIRST(&lifo->entries)
		                                   : TAILQ_LAST(&lifo->entries, entries));
	pthread_mutex_unlock(&lifo->lock);
	return found;
}

static bool lifo_poll(void *self, tpe_task *out)
{
	return take(self, NEWEST, out);
}

/* Without this, discard-oldest would drop what poll gives: the newest. */
static bool lifo_evict(void *self, const tpe_task *newcomer, tpe_task *out)
{
	(void)newcomer;
	return take(self, OLDEST, out);
}

static size_t lifo_size(void *self)
{
	struct lifo *lifo = self;

	pthread_mutex_lock(&lifo->lock);
	size_t size = lifo->size;

	pthread_mutex_unlock(&lifo->lock);
	return size;
}

static size_t lifo_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct lifo *lifo = self;
	size_t removed = 0;

	pthread_mutex_lock(&lifo->lock);
	struct entry *next = TAILQ_FIRST(&lifo->entries);

	while (next && removed < limit) {
		struct entry *entry = next;

		next = TAILQ_NEXT(entry, link);
		if (match(&entry->task, context)) {
			extract(lifo, entry);
			removed++;
		}
	}
	pthread_mutex_unlock(&lifo->lock);
	return removed;
}

static uint64_t lifo_capacity(void *self)
{
	const struct lifo *lifo = self;

	return lifo->capacity;
}

static void lifo_destroy(void *self)
{
	struct lifo *lifo = self;
	struct entry *next = TAILQ_FIRST(&lifo->entries);

	while (next) {
		struct entry *entry = next;

		next = TAILQ_NEXT(entry, link);
		free(entry);
	}
	pthread_mutex_destroy(&lifo->lock);
	free(lifo);
}

static const tpe_queue_ops lifo_ops = {
        .struct_size = sizeof(lifo_ops),
        .name = "lifo",
        .create = lifo_create,
        .destroy = lifo_destroy,
        .offer = lifo_offer,
        .poll = lifo_poll,
        .size = lifo_size,
        .remove = lifo_remove,
        .capacity = lifo_capacity,
        .evict = lifo_evict,
};

TPE_EXPORT_QUEUE(lifo_ops);
