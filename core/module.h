/* An instance of a queue, a policy or a factory. */
#ifndef TPE_MODULE_H
#define TPE_MODULE_H

#include <tpe/plugin.h>

/* How every vtable starts. */
struct tpe_module_head {
	size_t struct_size;
	const char *name;
	int (*create)(void **self, tpe_options *options, void *data, tpe_error *error);
	void (*destroy)(void *self);
};

union tpe_vtable {
	struct tpe_module_head head;
	tpe_queue_ops queue;
	tpe_policy_ops policy;
	tpe_factory_ops factory;
};

/* All zero is no module. */
struct tpe_module {
	void *self;
	union tpe_vtable ops;
	char *spec;               /* in normal form; NULL for the program's own module */
	char *spec_but_capacity;  /* of a queue with a spec */
	tpe_thread_traits traits; /* of a factory */
};

/* Creates the module of this kind that the configuration chooses. */
int tpe_module_open(struct tpe_module *module, tpe_module_kind kind, const tpe_config *config,
                    tpe_error *error);
void tpe_module_close(struct tpe_module *module);

uint64_t tpe_module_capacity(const struct tpe_module *queue);

const char *tpe_module_kind_name(tpe_module_kind kind);
/* Finds a built-in module's vtable or loads a plugin's. */
int tpe_module_find(tpe_module_kind kind, const char *name, const void **vtable, tpe_error *error);

#endif
