/* Checks a vtable and creates its instance. */
#include "module.h"

#include "error.h"
#include "settings/options.h"

#include <stdlib.h>
#include <string.h>

/* What a configuration says about one kind of module. */
struct choice {
	const char *spec;
	const void *vtable;
	void *data;
	const char *default_spec;
	const char *type;
	size_t vtable_size;
};

static struct choice choice_of(tpe_module_kind kind, const tpe_config *config)
{
	if (kind == TPE_MODULE_QUEUE)
		return (struct choice){config->queue, config->queue_ops, config->queue_data,
		                       "unbounded",   "tpe_queue_ops",   sizeof(tpe_queue_ops)};
	if (kind == TPE_MODULE_POLICY)
		return (struct choice){config->policy, config->policy_ops, config->policy_data,
		                       "abort",        "tpe_policy_ops",   sizeof(tpe_policy_ops)};
	return (struct choice){config->factory, config->factory_ops, config->factory_data,
	                       "posix",         "tpe_factory_ops",   sizeof(tpe_factory_ops)};
}

const char *tpe_module_kind_name(tpe_module_kind kind)
{
	static const char *const names[] = {"queue", "policy", "factory"};

	return (size_t)kind < sizeof(names) / sizeof(*names) ? names[kind] : "unknown";
}

static const char *missing_entry(tpe_module_kind kind, const union tpe_vtable *ops)
{
	if (kind == TPE_MODULE_POLICY)
		return ops->policy.reject ? NULL : "reject";
	if (kind == TPE_MODULE_FACTORY)
		return ops->factory.spawn ? NULL : "spawn";
	if (!ops->queue.offer)
		return "offer";
	if (!ops->queue.poll)
		return "poll";
	if (!ops->queue.size)
		return "size";
	return ops->queue.remove ? NULL : "remove";
}

/* Sets module->ops only once there is an instance to destroy. */
static int instantiate(struct tpe_module *module, tpe_module_kind kind, const struct choice *choice,
                       tpe_options *options, tpe_error *error)
{
	union tpe_vtable ops = {0};
	int status =
	        tpe_import_struct(&ops, choice->vtable_size, choice->vtable, choice->type, error);

	if (status != 0)
		return status;
	if (missing_entry(kind, &ops))
		return tpe_error_set(error, -EINVAL, "%s lacks the required entry \"%s\"",
		                     choice->type, missing_entry(kind, &ops));
	module->self = choice->data;
	status = ops.head.create ? ops.head.create(&module->self, options, choice->data, error) : 0;
	if (status != 0) {
		status = status > 0 ? -status : status;
		return error->message[0] ? status : tpe_error_plain(error, status);
	}
	module->ops = ops;
	if (kind == TPE_MODULE_FACTORY && ops.factory.describe)
		ops.factory.describe(module->self, &module->traits);
	return tpe_options_check(options);
}

static int open_by_spec(struct tpe_module *module, tpe_module_kind kind, struct choice choice,
                        tpe_error *error)
{
	tpe_options options;
	int status = tpe_options_from_spec(&options, choice.spec, error);

	choice.data = NULL;
	if (status == 0)
		status = tpe_module_find(kind, options.name, &choice.vtable, error);
	if (status == 0)
		status = instantiate(module, kind, &choice, &options, error);
	if (status == 0) {
		module->spec = tpe_options_spec(&options, NULL);
		if (kind == TPE_MODULE_QUEUE)
			module->spec_but_capacity = tpe_options_spec(&options, "capacity");
		if (!module->spec || (kind == TPE_MODULE_QUEUE && !module->spec_but_capacity))
			status = tpe_error_plain(error, -ENOMEM);
	}
	if (status != 0 && choice.vtable)
		tpe_error_set(error, status, "\"%.80s\": %s", options.name, error->message);
	tpe_options_free(&options);
	return status;
}

int tpe_module_open(struct tpe_module *module, tpe_module_kind kind, const tpe_config *config,
                    tpe_error *error)
{
	struct choice choice = choice_of(kind, config);
	tpe_error cause = {0};
	int status = 0;

	*module = (struct tpe_module){0};
	if (choice.spec && choice.vtable) {
		status = tpe_error_set(&cause, -EINVAL, "has both a spec and a vtable; give one");
	} else if (choice.vtable) {
		tpe_options none = {.name = "", .error = &cause};

		status = instantiate(module, kind, &choice, &none, &cause);
	} else {
		choice.spec = choice.spec ? choice.spec : choice.default_spec;
		status = open_by_spec(module, kind, choice, &cause);
	}
	if (status == 0)
		return 0;
	tpe_module_close(module);
	return tpe_error_set(error, status, "%s%s %s", tpe_module_kind_name(kind),
	                     cause.message[0] == '"' ? "" : ":", cause.message);
}

void tpe_module_close(struct tpe_module *module)
{
	if (module->ops.head.destroy)
		module->ops.head.destroy(module->self);
	free(module->spec);
	free(module->spec_but_capacity);
	*module = (struct tpe_module){0};
}

uint64_t tpe_module_capacity(const struct tpe_module *queue)
{
	const uint64_t capacity =
	        queue->ops.queue.capacity ? queue->ops.queue.capacity(queue->self) : TPE_UNBOUNDED;

	return capacity > (uint64_t)TPE_MAX_CAPACITY ? TPE_UNBOUNDED : capacity;
}
