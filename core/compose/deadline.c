/* Plain tasks that must start in time. */
#include "../submit.h"
#include "parcel.h"

static void run_if_in_time(struct tpe_job *job, struct tpe_frame *frame, enum tpe_footing footing)
{
	const struct tpe_parcel parcel = *TPE_CONTAINER(job, struct tpe_parcel, job);

	if (tpe_now() > parcel.start_by) {
		tpe_count(frame->pool, TPE_COUNT_EXPIRED);
		tpe_parcel_drop(job, -ETIMEDOUT);
		return;
	}
	tpe_parcel_free(job);
	frame->error = tpe_run_loose(frame->pool, frame->worker, &parcel.cargo, footing);
}

int tpe_execute_within(tpe_pool *pool, const tpe_task *task, tpe_duration limit)
{
	static const struct tpe_job_ops ops = {TPE_PARCEL_OPS, .run = run_if_in_time,
	                                       .removable = true};
	int status = limit > 0 ? tpe_check_submission(pool, task) : -EINVAL;

	if (status != 0)
		return status;

	struct tpe_parcel *const parcel = tpe_parcel_new(&ops, task);

	if (!parcel)
		return -ENOMEM;
	parcel->start_by = tpe_deadline(limit);

	const tpe_task wrapper = tpe_job_task(&parcel->job, task->priority);

	status = tpe_execute_task(pool, &wrapper);
	if (status != 0)
		tpe_parcel_free(&parcel->job);
	return status;
}
