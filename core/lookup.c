/* From a module's name to its vtable. This is the one place that names the built-in modules. */
#include "error.h"
#include "module.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern const tpe_queue_ops tpe_unbounded_queue, tpe_bounded_queue, tpe_synchronous_queue,
        tpe_priority_queue, tpe_stealing_queue;
extern const tpe_policy_ops tpe_abort_policy, tpe_caller_runs_policy, tpe_discard_policy,
        tpe_discard_oldest_policy, tpe_block_policy;
extern const tpe_factory_ops tpe_posix_factory;

static const tpe_plugin built_in[] = {
        {.kind = TPE_MODULE_QUEUE, .queue = &tpe_unbounded_queue},
        {.kind = TPE_MODULE_QUEUE, .queue = &tpe_bounded_queue},
        {.kind = TPE_MODULE_QUEUE, .queue = &tpe_synchronous_queue},
        {.kind = TPE_MODULE_QUEUE, .queue = &tpe_priority_queue},
        {.kind = TPE_MODULE_QUEUE, .queue = &tpe_stealing_queue},
        {.kind = TPE_MODULE_POLICY, .policy = &tpe_abort_policy},
        {.kind = TPE_MODULE_POLICY, .policy = &tpe_caller_runs_policy},
        {.kind = TPE_MODULE_POLICY, .policy = &tpe_discard_policy},
        {.kind = TPE_MODULE_POLICY, .policy = &tpe_discard_oldest_policy},
        {.kind = TPE_MODULE_POLICY, .policy = &tpe_block_policy},
        {.kind = TPE_MODULE_FACTORY, .factory = &tpe_posix_factory},
};

enum { BUILT_IN_COUNT = sizeof(built_in) / sizeof(*built_in) };

static const void *vtable_of(const tpe_plugin *plugin)
{
	if (plugin->kind == TPE_MODULE_QUEUE)
		return plugin->queue;
	return plugin->kind == TPE_MODULE_POLICY ? (const void *)plugin->policy : plugin->factory;
}

static const char *name_of(const tpe_plugin *plugin)
{
	if (plugin->kind == TPE_MODULE_QUEUE)
		return plugin->queue->name;
	return plugin->kind == TPE_MODULE_POLICY ? plugin->policy->name : plugin->factory->name;
}

/* The end of a long path says most, and leaves room in the message for the reason. */
static const char *tail_of(const char *text, size_t limit)
{
	const size_t length = strlen(text);

	return length > limit ? text + length - limit : text;
}

static int refuse_file(const char *path, const char *reason, tpe_error *error)
{
	return tpe_error_set(error, -ENOEXEC, "\"%s\" %s", tail_of(path, 120), reason);
}

static int load(tpe_module_kind kind, const char *path, const void **vtable, tpe_error *error)
{
	void *const library = dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
	char reason[128];

	if (!library) {
		snprintf(reason, sizeof(reason), "cannot be loaded: %s", tail_of(dlerror(), 100));
		return refuse_file(path, reason, error);
	}

	const tpe_plugin *const plugin = dlsym(library, "tpe_plugin_entry");
	const void *const its_libtpe = dlsym(library, "tpe_task_run");

	dlclose(library); /* it stays mapped */
	if (plugin && its_libtpe && its_libtpe != tpe_task_run &&
	    dlsym(RTLD_DEFAULT, "tpe_task_run") != tpe_task_run)
		return refuse_file(path,
		                   "would use a second copy of libtpe; a program that links libtpe "
		                   "statically must pass the vtable",
		                   error);
	if (!plugin)
		return refuse_file(path, "is no libtpe plugin: it lacks tpe_plugin_entry", error);
	if (plugin->abi != TPE_PLUGIN_ABI) {
		snprintf(reason, sizeof(reason), "has plugin ABI version %u instead of %d",
		         plugin->abi, TPE_PLUGIN_ABI);
		return refuse_file(path, reason, error);
	}
	if (plugin->kind != kind) {
		snprintf(reason, sizeof(reason), "is a %s plugin",
		         tpe_module_kind_name(plugin->kind));
		return refuse_file(path, reason, error);
	}
	*vtable = vtable_of(plugin);
	return *vtable ? 0 : refuse_file(path, "has no vtable", error);
}

/* Relative directories would make the result depend on where the program runs. */
static bool search(const char *directories, const char *name, char path[PATH_MAX])
{
	while (directories && *directories) {
		const size_t length = strcspn(directories, ":");

		if (*directories == '/' && length < PATH_MAX &&
		    snprintf(path, PATH_MAX, "%.*s/%s.so", (int)length, directories, name) <
		            PATH_MAX &&
		    access(path, F_OK) == 0)
			return true;
		directories += length + (directories[length] == ':');
	}
	return false;
}

static int refuse_name(tpe_module_kind kind, const char *name, tpe_error *error)
{
	char valid[96] = "";

	for (size_t i = 0, used = 0; i < BUILT_IN_COUNT; i++, used = strlen(valid)) {
		if (built_in[i].kind == kind)
			snprintf(valid + used, sizeof(valid) - used, "%s, ", name_of(&built_in[i]));
	}
	if (!*name || strpbrk(name, " \t=."))
		return tpe_error_set(error, *name ? -ENOENT : -EINVAL,
		                     "\"%.60s\" is unknown; valid: %sor a plugin. Write options as "
		                     "name:value, and a file as ./name.so",
		                     name, valid);
	return tpe_error_set(error, -ENOENT,
	                     "\"%.40s\" is unknown; valid: %sor %.40s.so in an absolute directory "
	                     "of TPE_PLUGIN_PATH, or in %s",
	                     name, valid, name, TPE_PLUGINDIR);
}

int tpe_module_find(tpe_module_kind kind, const char *name, const void **vtable, tpe_error *error)
{
	char path[PATH_MAX];

	for (size_t i = 0; i < BUILT_IN_COUNT; i++) {
		if (built_in[i].kind == kind && strcmp(name_of(&built_in[i]), name) == 0) {
			*vtable = vtable_of(&built_in[i]);
			return 0;
		}
	}
	if (strchr(name, '/')) {
		if (access(name, F_OK) == 0)
			return load(kind, name, vtable, error);
		return tpe_error_set(error, -ENOENT, "\"%s\" cannot be found: %s",
		                     tail_of(name, 160), strerrordesc_np(errno));
	}
	if (*name && (search(secure_getenv("TPE_PLUGIN_PATH"), name, path) ||
	              search(TPE_PLUGINDIR, name, path)))
		return load(kind, path, vtable, error);
	return refuse_name(kind, name, error);
}
