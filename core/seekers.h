/*
 * Threads that seek a resource: workers seek tasks, and blocked submitters seek room. Each seeker
 * is searching or parked. Three rules keep a resource from lying unused beside a parked seeker:
 *
 * 1. Who supplies a resource then calls tpe_seekers_notify(), which wakes one seeker unless one is
 *    searching. A woken seeker counts as searching from that moment.
 * 2. A seeker looks once more between tpe_seekers_park() and sleeping.
 * 3. The last to stop searching looks whether more is there, and if so notifies.
 *
 * Either the supplier sees the seeker's change of `counts`, or the seeker sees the resource.
 */
#ifndef TPE_SEEKERS_H
#define TPE_SEEKERS_H

#include "thread.h"

#include <sys/queue.h>

#define TPE_ONE_SEARCHING (UINT64_C(1) << 32)

struct tpe_seeker {
	TAILQ_ENTRY(tpe_seeker) link; /* guarded by lock */
	struct tpe_thread *thread;
	uint32_t woken; /* atomic; written under lock */
};

enum tpe_wake_order { TPE_NEWEST_FIRST, TPE_OLDEST_FIRST };

struct tpe_seekers {
	/* Atomic. Searchers in the high half; the low half counts `parked`, under lock. */
	uint64_t counts TPE_OWN_LINE;
	struct tpe_spinlock lock TPE_OWN_LINE;
	TAILQ_HEAD(, tpe_seeker) parked; /* guarded by lock */
	enum tpe_wake_order order;       /* constant */
};

void tpe_seekers_init(struct tpe_seekers *seekers, enum tpe_wake_order order);
void tpe_seekers_wake_one(struct tpe_seekers *seekers);
void tpe_seekers_wake_all(struct tpe_seekers *seekers);
/* From searching to parked. */
void tpe_seekers_park(struct tpe_seekers *seekers, struct tpe_seeker *seeker);
/* From parked to searching, unless a waker has done that already. */
void tpe_seekers_unpark(struct tpe_seekers *seekers, struct tpe_seeker *seeker);

/* True if some are parked and none is searching. */
TPE_INLINE bool tpe_seekers_all_parked(uint64_t counts)
{
	return counts - 1 < TPE_ONE_SEARCHING - 1;
}

TPE_INLINE void tpe_seekers_notify(struct tpe_seekers *seekers)
{
	if (unlikely(tpe_seekers_all_parked(tpe_load(&seekers->counts))))
		tpe_seekers_wake_one(seekers);
}

TPE_INLINE void tpe_seekers_arrive(struct tpe_seekers *seekers)
{
	tpe_add(&seekers->counts, TPE_ONE_SEARCHING);
}

/* Returns the counts that the caller leaves behind. */
TPE_INLINE uint64_t tpe_seekers_depart(struct tpe_seekers *seekers)
{
	return tpe_sub(&seekers->counts, TPE_ONE_SEARCHING) - TPE_ONE_SEARCHING;
}

/* For a searcher. Only a lone one should poll. */
TPE_INLINE bool tpe_seekers_alone(const struct tpe_seekers *seekers)
{
	return tpe_load(&seekers->counts) < 2 * TPE_ONE_SEARCHING;
}

#endif
