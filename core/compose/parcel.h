/* A job that carries one task of the user's, with a term for its delivery. */
#ifndef TPE_COMPOSE_PARCEL_H
#define TPE_COMPOSE_PARCEL_H

#include "../cells.h"
#include "../run.h"

struct tpe_parcel {
	struct tpe_job job;
	tpe_task cargo;
	union {
		tpe_instant start_by;
		uint64_t key;
	};
	tpe_pool *home; /* retained, or NULL */
};

_Static_assert(sizeof(struct tpe_parcel) <= TPE_CELL_BYTES, "a parcel fits a cell");

static inline struct tpe_parcel *tpe_parcel_new(const struct tpe_job_ops *ops,
                                                const tpe_task *cargo)
{
	struct tpe_parcel *const parcel = tpe_cell_new();

	if (parcel)
		*parcel =
		        (struct tpe_parcel){.job = {.ops = ops, .references = 1}, .cargo = *cargo};
	return parcel;
}

static inline void tpe_parcel_free(struct tpe_job *job)
{
	const struct tpe_parcel *const parcel = TPE_CONTAINER(job, struct tpe_parcel, job);

	if (parcel->home)
		tpe_pool_release(parcel->home);
	tpe_cell_free(job);
}

static inline const tpe_task *tpe_parcel_cargo(const struct tpe_job *job)
{
	return &TPE_CONTAINER(job, const struct tpe_parcel, job)->cargo;
}

static inline void tpe_parcel_drop(struct tpe_job *job, int why)
{
	const tpe_task cargo = *tpe_parcel_cargo(job);

	tpe_parcel_free(job);
	if (why != 0)
		tpe_drop_loose(NULL, &cargo, why);
}

#define TPE_PARCEL_OPS .drop = tpe_parcel_drop, .free = tpe_parcel_free, .cargo = tpe_parcel_cargo

#endif
