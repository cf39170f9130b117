/* Policies and queues of a program's own. */
#include "suite.h"

struct handler {
	int result;
	int calls;
	tpe_reject_reason reason;
	tpe_pool *pool;
	tpe_task task;
	tpe_pool *spill;
	struct gate *gate;
	atomic_int destroyed;
};

/* Keeps a copy of the task, and perhaps passes it on. */
static int record(void *self, tpe_pool *pool, const tpe_task *task, tpe_reject_reason reason)
{
	struct handler *handler = self;

	handler->calls++;
	handler->reason = reason;
	handler->pool = pool;
	handler->task = *task;
	if (handler->gate)
		gate_pass(handler->gate);
	return handler->spill ? tpe_execute_task(handler->spill, task) : handler->result;
}

static const tpe_policy_ops recorder = {
        .struct_size = sizeof(recorder),
        .name = "recorder",
        .reject = record,
};

static void note_destruction(void *self)
{
	((struct handler *)self)->destroyed++;
}

static tpe_config config_with_handler(const tpe_policy_ops *ops, struct handler *handler)
{
	tpe_config config = TPE_CONFIG_INIT;

	config.policy_ops = ops;
	config.policy_data = handler;
	return config;
}

static void jam_with_handler(struct jam *jam, int variant, struct handler *handler)
{
	const tpe_config config = config_with_handler(&recorder, handler);

	jam_start_full(jam, variant, &config);
}

START_TEST(a_handler_gets_the_task_and_the_reason_and_decides_the_result)
{
	struct handler handler = {.result = -EXFULL};
	struct jam jam;
	struct probe probe = {0};
	const tpe_task task = probe_task(&probe);

	jam_with_handler(&jam, _i, &handler);
	ck_assert_int_eq(handler.calls, 0);
	ck_assert_int_eq(tpe_execute_task(jam.pool, &task), -EXFULL);
	ck_assert_int_eq(handler.reason, TPE_REJECT_SATURATED);
	ck_assert_ptr_eq(handler.pool, jam.pool);
	ck_assert_mem_eq(&handler.task, &task, sizeof(task));
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(tpe_submit(jam.pool, probe_call, &probe, NULL), -EXFULL);
	ck_assert_int_eq(handler.reason, TPE_REJECT_SHUTDOWN);
	ck_assert(!tpe_task_is_plain(&handler.task));
	ck_assert_int_eq(handler.calls, 2);
	jam_end(&jam);
	ASSERT_UNTOUCHED(&probe);
}
END_TEST

START_TEST(a_handler_learns_that_there_is_no_thread)
{
	struct test_factory factory = {.broken = true};
	struct handler handler = {.result = -EXFULL};
	tpe_config config = config_with_factory(&factory);

	config.policy_ops = &recorder;
	config.policy_data = &handler;
	tpe_pool *pool = variant_pool_from(_i, &config, NULL);

	ck_assert_int_eq(tpe_execute(pool, do_nothing, NULL), -EXFULL);
	ck_assert_int_eq(handler.reason, TPE_REJECT_NO_THREAD);
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(a_handler_can_pass_a_future_to_another_pool)
{
	struct jam spill;
	struct jam jam;
	struct probe served = {0};
	struct probe cancelled = {0};

	jam_start(&spill, UNBOUNDED, NULL);
	struct handler handler = {.spill = spill.pool};

	jam_with_handler(&jam, _i, &handler);
	tpe_future *futures[] = {submit_probe(jam.pool, &served),
	                         submit_probe(jam.pool, &cancelled)};

	ck_assert(tpe_future_cancel(futures[1], false));
	jam_end(&jam);
	ck_assert_int_eq(tpe_future_get(futures[0], 0, NULL), -ETIMEDOUT);
	jam_end(&spill);
	OK(get_future(futures[0]));
	ck_assert_int_eq(get_future(futures[1]), -ECANCELED);
	ASSERT_RAN(&served);
	ASSERT_UNTOUCHED(&cancelled);
	tpe_future_release(futures[0]);
	tpe_future_release(futures[1]);
}
END_TEST

START_TEST(a_handler_can_give_a_copy_its_outcome_later)
{
	struct handler handler = {0};
	struct jam jam;
	struct probe probe = {0};

	jam_with_handler(&jam, _i, &handler);
	tpe_future *ran = submit_probe(jam.pool, &probe);

	ck_assert_int_eq(tpe_future_get(ran, 0, NULL), -ETIMEDOUT);
	OK(tpe_task_run(&handler.task));
	OK(tpe_future_get(ran, 0, NULL));
	tpe_future *dropped = submit_probe(jam.pool, &probe);

	tpe_task_drop(&handler.task, -ENOSPC);
	ck_assert_int_eq(tpe_future_get(dropped, 0, NULL), -ECANCELED);
	ck_assert_int_eq(tpe_future_error(dropped), -ENOSPC);
	tpe_future_release(ran);
	tpe_future_release(dropped);
	jam_end(&jam);
	ASSERT_RAN(&probe);
}
END_TEST

START_TEST(a_policy_is_destroyed_after_its_last_rejection)
{
	struct gate gate = {0};
	struct handler handler = {.result = -EXFULL, .gate = &gate};
	tpe_policy_ops ops = recorder;
	const tpe_config config = config_with_handler(&ops, &handler);
	struct caller submitter;
	struct caller destroyer;

	ops.destroy = note_destruction;
	struct offer offer = {.pool = pool_from(&config)};

	OK(tpe_pool_shutdown(offer.pool));
	caller_block(&submitter, execute_offer, &offer);
	caller_block(&destroyer, destroy_pool, offer.pool);
	ck_assert_int_eq(handler.destroyed, 0);
	gate_open(&gate);
	ck_assert_int_eq(caller_result(&submitter), -EXFULL);
	OK(caller_result(&destroyer));
	ck_assert_int_eq(handler.destroyed, 1);
}
END_TEST

START_TEST(eviction_hands_over_the_oldest_task)
{
	const tpe_task newcomer = {.run = do_nothing};
	struct jam jam;
	tpe_task victim;

	jam_start_full(&jam, _i, NULL);
	ck_assert_int_eq(tpe_pool_evict(jam.pool, &newcomer, NULL), -EINVAL);
	for (int i = 0; i < jam.queued; i++) {
		OK(tpe_pool_evict(jam.pool, &newcomer, &victim));
		ck_assert_ptr_eq(victim.arg, &jam.backlog[i]);
		ASSERT_UNTOUCHED(&jam.backlog[i]);
		tpe_task_drop(&victim, -ECANCELED);
		ASSERT_DROPPED(&jam.backlog[i]);
	}
	ck_assert_int_eq(tpe_pool_evict(jam.pool, &newcomer, &victim), -ENOENT);
	OK(tpe_pool_shutdown(jam.pool));
	ck_assert_int_eq(tpe_pool_evict(jam.pool, &newcomer, &victim), -ESHUTDOWN);
	jam_end(&jam);
}
END_TEST

static uint64_t three(void *self UNUSED)
{
	return 3;
}

START_TEST(the_pool_enforces_the_capacity_of_an_own_queue)
{
	struct test_queue queue = TEST_QUEUE_INIT;
	tpe_queue_ops ops = test_queue_ops;
	tpe_config config = config_with_queue(&queue);
	struct gate gate = {0};
	struct ticket tickets[4];
	atomic_int turns = 0;

	ops.capacity = three;
	config.queue_ops = &ops;
	config.policy = "discard-oldest";
	tpe_pool *pool = pool_from(&config);

	occupy(pool, &gate, 1);
	for (int i = 0; i < COUNT_OF(tickets); i++)
		OK(execute_ticket(pool, &tickets[i], &turns, 0));
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
	/* Without an evict entry, the task that poll gives makes way. */
	ck_assert_int_eq(tickets[2].turn, 0);
	ck_assert_int_eq(tickets[3].turn, 1);
	ck_assert_int_eq(tickets[1].turn, 2);
	ck_assert_int_eq(tickets[0].turn, 3);
}
END_TEST

static void check_refused_for(const tpe_config *config, const char *cause)
{
	const tpe_error error = refusal_of(config, -EINVAL);

	ASSERT_CONTAINS(error.message, cause);
}

START_TEST(a_vtable_without_a_required_entry_is_refused)
{
	const char *const entries[] = {"offer", "poll", "size", "remove"};
	tpe_queue_ops queues[] = {test_queue_ops, test_queue_ops, test_queue_ops, test_queue_ops};
	tpe_policy_ops policy = recorder;
	tpe_factory_ops factory = test_factory_ops;
	tpe_config config = config_with_queue(NULL);

	queues[0].offer = NULL;
	queues[1].poll = NULL;
	queues[2].size = NULL;
	queues[3].remove = NULL;
	for (int i = 0; i < COUNT_OF(queues); i++) {
		config.queue_ops = &queues[i];
		check_refused_for(&config, entries[i]);
	}
	policy.reject = NULL;
	config = config_with_handler(&policy, NULL);
	check_refused_for(&config, "reject");
	factory.spawn = NULL;
	config = config_with_factory(NULL);
	config.factory_ops = &factory;
	check_refused_for(&config, "spawn");
}
END_TEST

START_TEST(a_vtable_needs_its_size_and_excludes_a_spec)
{
	tpe_policy_ops ops = recorder;
	tpe_config config = config_with_handler(&ops, NULL);

	config.policy = "abort";
	check_refused_for(&config, "both");
	config.policy = NULL;
	ops.struct_size = 0;
	check_refused_for(&config, "struct_size");
}
END_TEST

static int refuse_creation(void **self UNUSED, tpe_options *options UNUSED, void *message,
                           tpe_error *error)
{
	return message ? tpe_error_set(error, -EROFS, "%s", (const char *)message) : -EROFS;
}

START_TEST(a_failed_create_is_reported_and_undoes_the_other_modules)
{
	struct handler handler = {0};
	tpe_policy_ops policy = recorder;
	tpe_factory_ops factory = test_factory_ops;
	tpe_config config = config_with_handler(&policy, &handler);

	policy.destroy = note_destruction;
	factory.create = refuse_creation;
	config.factory_ops = &factory;
	refusal_of(&config, -EROFS);
	/* refusal_of() tries twice. */
	ck_assert_int_eq(handler.destroyed, 2);
	config.factory_data = "the spool is read-only";
	const tpe_error error = refusal_of(&config, -EROFS);

	ASSERT_CONTAINS(error.message, "the spool is read-only");
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("handlers");
	TCase *tcase = add_case(suite, "handlers");

	add_queues(tcase, a_handler_gets_the_task_and_the_reason_and_decides_the_result,
	           FILLABLE_QUEUES);
	add_queues(tcase, a_handler_learns_that_there_is_no_thread, ALL_QUEUES);
	add_queues(tcase, a_handler_can_pass_a_future_to_another_pool, FILLABLE_QUEUES);
	add_queues(tcase, a_handler_can_give_a_copy_its_outcome_later, FILLABLE_QUEUES);
	tcase_add_test(tcase, a_policy_is_destroyed_after_its_last_rejection);
	add_queues(tcase, eviction_hands_over_the_oldest_task, ALL_QUEUES);

	tcase = add_case(suite, "vtables");
	tcase_add_test(tcase, the_pool_enforces_the_capacity_of_an_own_queue);
	tcase_add_test(tcase, a_vtable_without_a_required_entry_is_refused);
	tcase_add_test(tcase, a_vtable_needs_its_size_and_excludes_a_spec);
	tcase_add_test(tcase, a_failed_create_is_reported_and_undoes_the_other_modules);
	return suite;
}
