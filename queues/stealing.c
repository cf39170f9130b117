/*
 * A lane for each worker, and a few that other threads fill in turn. A worker serves its own lane
 * first. Tasks never move between lanes and lanes outlive their workers, so none can be stranded.
 */
#include "fifo.h"

#include <sys/sysinfo.h>

enum {
	WORKER_LANES = 256, /* workers past these share */
	MAX_INBOXES = 64,
	LANES = WORKER_LANES + MAX_INBOXES,
	INBOX_RUN = 1024, /* offers before a submitter moves to the next inbox */
	/* However busy its own lane, a worker turns to others after this many polls. */
	INBOX_INTERVAL = 32,
	LANE_INTERVAL = 1024,
};

struct stealing {
	struct tpe_fifo *by_owner[LANES]; /* atomic; each written once, under lock */
	struct tpe_fifo *open[LANES];     /* constant below open_count */
	uint32_t open_count;              /* atomic; written under lock */
	unsigned inboxes;                 /* constant */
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

static TPE_COLD struct tpe_fifo *open_lane(struct stealing *queue, unsigned owner)
{
	void *lane = NULL;

	tpe_spin_lock(&queue->lock, TPE_BACKOFF_BRIEF);
	if (!queue->by_owner[owner] && tpe_fifo_create(&lane, TPE_UNBOUNDED, NULL) == 0) {
		queue->open[queue->open_count] = lane;
		tpe_store(&queue->open_count, queue->open_count + 1);
		tpe_store_ptr(&queue->by_owner[owner], lane);
	}
	lane = queue->by_owner[owner];
	tpe_spin_unlock(&queue->lock);
	return lane;
}

static unsigned choose_inbox(const struct stealing *queue, size_t count)
{
	if (habit.offers == 0 || habit.inbox >= queue->inboxes) {
		/* The address of a thread's own data sets submitters apart. */
		const uint64_t scatter =
		        ((uintptr_t)&habit + habit.inbox_changes++) * 0x9e3779b97f4a7c15;

		habit.inbox = (unsigned)(scatter >> 32) % queue->inboxes;
		habit.offers = INBOX_RUN;
	}
	habit.offers -= count < habit.offers ? (unsigned)count : habit.offers;
	return habit.inbox;
}

TPE_INLINE struct tpe_fifo *lane_to_fill(struct stealing *queue, size_t count)
{
	const int worker = tpe_worker_index();
	const unsigned owner = worker >= 0 ? (unsigned)worker % WORKER_LANES
	                                   : WORKER_LANES + choose_inbox(queue, count);
	struct tpe_fifo *const lane = tpe_load_ptr(&queue->by_owner[owner]);

	return lane ? lane : open_lane(queue, owner);
}

static int stealing_offer(void *self, const tpe_task *task)
{
	struct tpe_fifo *const lane = lane_to_fill(self, 1);

	return lane ? tpe_fifo_offer(lane, task) : -ENOMEM;
}

static size_t stealing_offer_many(void *self, const tpe_task *tasks, size_t count)
{
	struct tpe_fifo *const lane = lane_to_fill(self, count);

	return lane ? tpe_fifo_offer_many(lane, tasks, count) : 0;
}

static bool poll_inboxes(const struct stealing *queue, tpe_task *out)
{
	for (unsigned tried = 0; tried < queue->inboxes; tried++) {
		habit.served_inbox =
		        habit.served_inbox + 1 < queue->inboxes ? habit.served_inbox + 1 : 0;

		struct tpe_fifo *const inbox =
		        tpe_load_ptr(&queue->by_owner[WORKER_LANES + habit.served_inbox]);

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
		if (tpe_fifo_poll(queue->open[habit.victim], out))
			return true;
	}
	return false;
}

static bool stealing_poll(void *self, tpe_task *out)
{
	const struct stealing *const queue = self;
	const int worker = tpe_worker_index();
	struct tpe_fifo *const own =
	        worker >= 0 ? tpe_load_ptr(&queue->by_owner[worker % WORKER_LANES]) : NULL;

	if (++habit.polls % LANE_INTERVAL == 0) {
		habit.victim++;
		return poll_any_lane(queue, out);
	}
	if (own && habit.polls % INBOX_INTERVAL == 0 && poll_inboxes(queue, out))
		return true;
	return (own && tpe_fifo_poll(own, out)) || poll_any_lane(queue, out);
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
		size += tpe_fifo_size(queue->open[i - 1]);
	return size;
}

static size_t stealing_remove(void *self, tpe_match_fn *match, void *context, size_t limit)
{
	struct stealing *const queue = self;
	const unsigned count = count_lanes(queue);
	size_t removed = 0;

	for (unsigned i = 0; i < count && removed < limit; i++)
		removed += tpe_fifo_remove(queue->open[i], match, context, limit - removed);
	return removed;
}

static void stealing_trim(void *self)
{
	struct stealing *const queue = self;

	for (unsigned i = count_lanes(queue); i > 0; i--)
		tpe_fifo_trim(queue->open[i - 1]);
}

static int stealing_create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	struct stealing *const queue = TPE_NEW_ALIGNED(struct stealing);
	const int processors = get_nprocs();

	(void)options;
	(void)data;
	if (!queue)
		return tpe_error_set(error, -ENOMEM, "out of memory");
	queue->inboxes = processors < MAX_INBOXES ? (unsigned)processors : MAX_INBOXES;
	*self = queue;
	return 0;
}

static void stealing_destroy(void *self)
{
	struct stealing *const queue = self;

	for (unsigned i = 0; i < queue->open_count; i++)
		tpe_fifo_destroy(queue->open[i]);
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
