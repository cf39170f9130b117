#include "seekers.h"

void tpe_seekers_init(struct tpe_seekers *seekers, enum tpe_wake_order order)
{
	TAILQ_INIT(&seekers->parked);
	seekers->order = order;
}

/* Needs the lock. */
static void start_searching(struct tpe_seekers *seekers, struct tpe_seeker *seeker)
{
	TAILQ_REMOVE(&seekers->parked, seeker, link);
	tpe_add(&seekers->counts, TPE_ONE_SEARCHING - 1);
	tpe_store(&seeker->woken, true);
}

/* Needs the lock, which the seeker takes before it leaves. */
static struct tpe_parker *rouse_first(struct tpe_seekers *seekers)
{
	struct tpe_seeker *const seeker = TAILQ_FIRST(&seekers->parked);

	start_searching(seekers, seeker);
	return tpe_parker_post(&seeker->thread->parker);
}

void tpe_seekers_wake_one(struct tpe_seekers *seekers)
{
	struct tpe_parker *sleeper = NULL;

	tpe_spin_lock(&seekers->lock, TPE_BACKOFF_BRIEF);
	if (tpe_seekers_all_parked(tpe_load(&seekers->counts)))
		sleeper = rouse_first(seekers);
	tpe_spin_unlock(&seekers->lock);
	tpe_parker_wake(sleeper);
}

void tpe_seekers_wake_all(struct tpe_seekers *seekers)
{
	struct tpe_parker *sleeper = NULL;

	tpe_spin_lock(&seekers->lock, TPE_BACKOFF_BRIEF);
	while (!TAILQ_EMPTY(&seekers->parked)) {
		tpe_parker_wake(sleeper);
		sleeper = rouse_first(seekers);
	}
	tpe_spin_unlock(&seekers->lock);
	tpe_parker_wake(sleeper);
}

void tpe_seekers_park(struct tpe_seekers *seekers, struct tpe_seeker *seeker)
{
	*seeker = (struct tpe_seeker){.thread = &tpe_this_thread};
	tpe_spin_lock(&seekers->lock, TPE_BACKOFF_BRIEF);
	if (seekers->order == TPE_NEWEST_FIRST)
		TAILQ_INSERT_HEAD(&seekers->parked, seeker, link);
	else
		TAILQ_INSERT_TAIL(&seekers->parked, seeker, link);
	tpe_sub(&seekers->counts, TPE_ONE_SEARCHING - 1);
	tpe_spin_unlock(&seekers->lock);
}

void tpe_seekers_unpark(struct tpe_seekers *seekers, struct tpe_seeker *seeker)
{
	tpe_spin_lock(&seekers->lock, TPE_BACKOFF_BRIEF);
	if (!seeker->woken)
		start_searching(seekers, seeker);
	tpe_spin_unlock(&seekers->lock);
}
