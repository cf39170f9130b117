/*
 * A deque for each worker, and a few FIFO inboxes that other threads fill in turn. Tasks never move
 * between these lanes and lanes outlive their workers, so none can be stranded.
 */
#include "deque.h"
#include "fifo.h"

#include <sys/sysinfo.h>

enum {
	WORKER_LANES = 256, /* workers past these share */
	MAX_INBOXES = 64,
	INBOX_RUN = 1024, /* offers before a submitter moves to the next inbox */
	/* However busy its own lane, a worker turns to others after this many polls. */
	INBOX_INTERVAL = 32,
	LANE_INTERVAL = 1024,
};

extern const tpe_queue_ops tpe_unbounded_queue;

struct lane {
	const tpe_queue_ops *ops;
	void *self;
};

struct stealing {
	struct tpe_deque *deques[WORKER_LANES];       /* atomic; each written once, under lock */
	struct tpe_fifo *inboxes[MAX_INBOXES];        /* likewise */
	struct lane open[WORKER_LANES + MAX_INBOXES]; /* constant below open_count */
	uint32_t open_count;                          /* atomic; written under lock */
	unsigned inbox_count;                         /* constant */
	struct tpe_spinlock lock TPE_OWN_LINE;
};

/* Only hints, so one set serves every queue that a thread uses. */
static __thread struct {
	unsigned inbox;
	unsigned inbox_changes;
	unsigned offers;
	unsigned served_inbox;
	unsigned victim;
	unsigned polls;
} habit;

static TPE_COLD void *open_lane(struct stealing *queue, void **slot, const tpe_queue_ops *ops)
{
	void *lane = NULL;

	tpe_spin_lock(&queue->lock, TPE_BACKOFF_BRIEF);
	if (!tpe_load_ptr(slot) && ops->create(&lane, NULL, NULL, NULL) == 0) {
		queue->open[queue->open_count] = (struct lane){ops, lane};
		tpe_store(&queue->open_count, queue->open_count + 1);
		tpe_store_ptr(slot, lane);
	}
	tpe_spin_unlock(&queue->lock);
	return tpe_load_ptr(slot);
}

TPE_INLINE void *lane_in(struct stealing *queue, void **slot, const tpe_queue_ops *ops)
{
	void *const lane = tpe_load_ptr(slot);

	return likely(lane) ? lane : open_lane(queue, slot, ops);
}

static unsigned choose_inbox(const struct stealing *queue, size_t count)
{
	if (habit.offers == 0 || habit.inbox >= queue->inbox_count) {
		/* The address of a thread's own data sets submitters apart. */
		const uint64_t scatter =
		        ((uintptr_t)&habit + habit.inbox_changes++) * 0x9e3779b97f4a7c15;

		habit.inbox = (unsigned)(scatter >> 32) % queue->inbox_count;
		habit.offers = INBOX_RUN;
	}
	habit.offers -= count < habit.offers ? (unsigned)count : habit.offers;
	return habit.inbox;
}

static size_t offer_to_inbox(struct stealing *queue, const tpe_task *tasks, size_t count)
{
	struct tpe_fifo *const inbox = lane_in(
	        queue, (void **)&queue->inboxes[choose_inbox(queue, count)], &tpe_unbounded_queue);

	return inbox ? tpe_fifo_offer_many(inbox, tasks, count) : 0;
}

static int stealing_offer(void *self, const tpe_task *task)
{
	struct stealing *const queue = self;
	const int worker = tpe_worker_index();

	if (worker < 0)
		return offer_to_inbox(queue, task, 1) == 1 ? 0 : -ENOMEM;

	struct tpe_deque *const own =
	        lane_in(queue, (void **)&queue->deques[worker % WORKER_LANES], &tpe_deque_ops);

	return own ? tpe_deque_push(own, task) : -ENOMEM;
}

/* Also a worker's: a batch is meant for all. */
static size_t stealing_offer_many(void *self, const tpe_task *tasks, size_t count)
{
	return offer_to_inbox(self, tasks, count);
}

static bool poll_inboxes(const struct stealing *queue, tpe_task *out)
{
	for (unsigned tried = 0; tried < queue->inbox_count; tried++) {
		habit.served_inbox =
		        habit.served_inbox + 1 < queue->inbox_count ? habit.served_inbox + 1 : 0;

		struct tpe_fifo *const inbox = tpe_load_ptr(&queue->inboxes[habit.served_inbox]);

		if (inbox && !tpe_fifo_seems_empty(inbox) && tpe_fifo_poll(inbox, out))
			return true;
	}
	return false;
}

/* Starts where it last had luck. */
static __attribute__((noinline)) bool poll_any_lane(const struct stealing *queue, tpe_task *out)
{
	const unsigned count = tpe_load(&queue->open_count);

	for (unsigned tried = 0; tried < count; tried++, habit.victim++) {
		if (habit.victim >= count)
			habit.victim = 0;
		if (queue->open[habit.victim].ops->poll(queue->open[habit.victim].self, out))
			return true;
	}
	return false;
}

static bool stealing_poll(void *self, tpe_task *out)
{
	const struct stealing *const queue = self;
	const int worker = tpe_worker_index();
	struct tpe_deque *const own =
	        worker >= 0 ? tpe_load_ptr(&queue->deques[worker % WORKER_LANES]) : NULL;

	if (++habit.polls % LANE_INTERVAL == 0) {
		habit.victim++;
		return poll_any_lane(queue, out);
	}
	if (own && habit.polls % INBOX_INTERVAL == 0 && poll_inboxes(queue, out))
		return true;
	return (own && tpe_deque_pop(own, out)) || poll_any_lane(queue, out);
}

/* The lock orders the caller with offers to lanes that open later, as each lane's own does. */
static unsigned count_lanes(struct stealing *queue)
{
	tpe_spin_lock(&queue->lock, TPE_BACKOFF_BRIEF);
	const unsigned count = queue->open_count;

	tpe_spin_unlock(&queue->lock);
	return count;
}

static size_t stealing_size(void *self)
{
	struct stealing *const queue = self;
	size_t size = 0;

	for (unsigned i = count_lanes(queue); i > 0; i--)
		size += queue->open[i - 1].ops->size(queue->open[i - 1].self);
	return size;
}

static size_t stealing_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct stealing *const queue = self;
	const unsigned count = count_lanes(queue);
	size_t removed = 0;

	for (unsigned i = 0; i < count && removed < limit; i++)
		removed += queue->open[i].ops->remove(queue->open[i].self, match, context,
		                                      limit - removed);
	return removed;
}

static void stealing_trim(void *self)
{
	struct stealing *const queue = self;

	for (unsigned i = count_lanes(queue); i > 0; i--)
		queue->open[i - 1].ops->trim(queue->open[i - 1].self);
}

static int stealing_create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	struct stealing *const queue = TPE_NEW_ALIGNED(struct stealing);
	const int processors = get_nprocs();

	(void)options;
	(void)data;
	if (!queue)
		return tpe_error_set(error, -ENOMEM, "out of memory");
	queue->inbox_count = processors < MAX_INBOXES ? (unsigned)processors : MAX_INBOXES;
	*self = queue;
	return 0;
}

static void stealing_destroy(void *self)
{
	struct stealing *const queue = self;

	for (unsigned i = 0; i < queue->open_count; i++)
		queue->open[i].ops->destroy(queue->open[i].self);
	free(queue);
}

const tpe_queue_ops tpe_stealing_queue = {
        .struct_size = sizeof(tpe_queue_ops),
        .name = "stealing",
        .create = stealing_create,
        .destroy = stealing_destroy,
        .offer = stealing_offer,
        .poll = stealing_poll,
        .size = stealing_size,
        .remove = stealing_remove,
        .offer_many = stealing_offer_many,
        .trim = stealing_trim,
};
