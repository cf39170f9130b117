/* A policy that reads one option of each type, and refuses to be created so as to report them. */
#include <inttypes.h>
#include <tpe/plugin.h>

static int create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	const char *text = "none";
	int64_t number = -1;
	tpe_duration duration = -1;
	bool flag = false;

	(void)self;
	(void)data;
	tpe_options_get_string(options, "text", &text);
	tpe_options_get_int(options, "whole-number", INT64_MIN, INT64_MAX, &number);
	tpe_options_get_duration(options, "time", &duration);
	const int truth = tpe_options_get_bool(options, "flag", &flag) ? flag : -1;
	const int status = tpe_options_check(options);

	if (status != 0)
		return status;
	return tpe_error_set(error, -ENOMSG,
	                     "text=<%.40s> number=<%" PRId64 "> time=<%" PRId64 "> flag=<%d>", text,
	                     number, duration, truth);
}

static int reject(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	(void)self;
	(void)pool;
	(void)task;
	(void)reason;
	return -ENOMSG;
}

static const tpe_policy_ops ops = {
        .struct_size = sizeof(ops),
        .name = "echo",
        .create = create,
        .reject = reject,
};
TPE_EXPORT_POLICY(ops);
