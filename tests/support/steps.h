/* A queue that holds a chosen thread between two steps of the library. */
#ifndef TESTS_STEPS_H
#define TESTS_STEPS_H

#include "modules.h"

enum queue_step { BEFORE_OFFER, AFTER_OFFER, AFTER_POLL, BEFORE_SIZE, AFTER_SIZE, QUEUE_STEPS };

/* The calling thread passes the gate when it next reaches the step. */
void stop_at(enum queue_step step, struct gate *gate);
/* One worker and a queue with those steps. `factory` may be NULL. */
tpe_pool *pool_with_steps(struct test_queue *queue, struct test_factory *factory);

#endif
