/*
 * The places in a queue that has a capacity. A task takes one before it is offered, and holds it
 * for as long as it waits, in the queue or elsewhere.
 *
 * A hand-off queue has a capacity of 0, and each idle worker lends it one place. A worker that gets
 * a task lets the task's place settle its loan; one that wants to leave must take a place back.
 */
#ifndef TPE_ROOM_H
#define TPE_ROOM_H

#include "seekers.h"

enum tpe_room_kind { TPE_ROOM_UNLIMITED, TPE_ROOM_BOUNDED, TPE_ROOM_HAND_OFF };

/* Two counters that only grow, so that submitters seldom read the line that workers write. */
struct tpe_room {
	enum tpe_room_kind kind; /* constant */

	uint64_t taken TPE_OWN_LINE; /* atomic */
	uint64_t freed_seen;         /* atomic; a past value of freed, so it may only be too low */
	uint64_t capacity;           /* atomic; written under the pool's lock */

	uint64_t freed TPE_OWN_LINE; /* atomic */

	struct tpe_seekers submitters;
};

/* Negative when overdrawn. */
TPE_INLINE int64_t tpe_room_vacant(const struct tpe_room *room)
{
	const uint64_t taken = tpe_load(&room->taken);

	return (int64_t)(tpe_load(&room->capacity) + tpe_load(&room->freed) - taken);
}

/* Takes up to `wanted` places, and returns how many. */
TPE_INLINE size_t tpe_room_take(struct tpe_room *room, size_t wanted)
{
	if (room->kind == TPE_ROOM_UNLIMITED)
		return wanted;
	for (;; tpe_back_off(TPE_BACKOFF_STREAMING)) {
		const uint64_t taken = tpe_load(&room->taken);
		const uint64_t unused = tpe_load(&room->capacity) - taken;
		int64_t vacant = (int64_t)(unused + tpe_load(&room->freed_seen));

		if (vacant < (int64_t)wanted) {
			const uint64_t freed = tpe_load(&room->freed);

			vacant = (int64_t)(unused + freed);
			if (vacant <= 0)
				return 0;
			tpe_store(&room->freed_seen, freed);
		}

		const size_t granted = vacant < (int64_t)wanted ? (size_t)vacant : wanted;

		if (likely(tpe_cas(&room->taken, taken, taken + granted)))
			return granted;
	}
}

/* Takes a place whether there is one or not. */
TPE_INLINE void tpe_room_overdraw(struct tpe_room *room)
{
	if (room->kind != TPE_ROOM_UNLIMITED)
		tpe_add(&room->taken, 1);
}

TPE_INLINE void tpe_room_free(struct tpe_room *room, size_t places)
{
	if (room->kind != TPE_ROOM_UNLIMITED) {
		tpe_add(&room->freed, places);
		tpe_seekers_notify(&room->submitters);
	}
}

#endif
