/* Modules of a program's own that a test can steer and watch. */
#ifndef TESTS_MODULES_H
#define TESTS_MODULES_H

#include <pthread.h>

#include "support.h"

struct test_factory {
	atomic_bool broken; /* every call fails */
	int failing_call;   /* this call fails, counting from 1 */
	bool detached;
	void (*on_spawn)(void *context);
	void *context;
	atomic_int calls, started, uncaught, last_error, destroyed;
};
extern const tpe_factory_ops test_factory_ops;
tpe_config config_with_factory(struct test_factory *factory);

/* A last-in, first-out queue with only the required entries. */
struct test_queue {
	pthread_mutex_t lock;
	tpe_task tasks[64];
	size_t count;
	void (*before_offer)(void *context); /* optional */
	void *context;
	int offer_error;
};
#define TEST_QUEUE_INIT                                                                            \
	{                                                                                          \
		.lock = PTHREAD_MUTEX_INITIALIZER                                                  \
	}
extern const tpe_queue_ops test_queue_ops;
tpe_config config_with_queue(struct test_queue *queue);

#endif
