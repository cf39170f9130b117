/* Situations in which a thread could wait for ever, with nobody left to wake it. */
#include "suite.h"

static int execute_keyed_probe(tpe_pool *pool, struct probe *probe)
{
	const tpe_task task = probe_task(probe);

	return tpe_execute_keyed(pool, 1, &task);
}

static int execute_keyed_offer(void *offer)
{
	struct offer *self = offer;

	return execute_keyed_probe(self->pool, &self->probe);
}

static const struct {
	const char *queue;
	int capacity;
} one_place[] = {{"bounded:1", 1}, {"synchronous", 0}};

struct overfill {
	tpe_pool *pool;
	struct probe probes[2];
	atomic_int results[2];
};

static void overfill_own_key(void *overfill)
{
	struct overfill *self = overfill;

	for (int i = 0; i < COUNT_OF(self->probes); i++)
		self->results[i] = execute_keyed_probe(self->pool, &self->probes[i]);
}

START_TEST(a_keyed_task_does_not_wait_for_room_that_its_own_key_holds)
{
	struct overfill overfill = {
	        .pool = pool_of("core=2 max=4 queue=%s policy=block", one_place[_i].queue)};
	const tpe_task task = {.run = overfill_own_key, .arg = &overfill};

	ck_assert_int_eq(tpe_pool_prestart(overfill.pool, 2), 2);
	OK(tpe_pool_await_idle(overfill.pool, PATIENCE));
	OK(tpe_execute_keyed(overfill.pool, 1, &task));
	OK(tpe_pool_await_idle(overfill.pool, PATIENCE));
	OK(overfill.results[0]);
	ck_assert_int_eq(overfill.results[1], -EDEADLK);
	OK(tpe_pool_destroy(overfill.pool));
	ASSERT_RAN(&overfill.probes[0]);
	ASSERT_UNTOUCHED(&overfill.probes[1]);
}
END_TEST

/* A keyed task that its submitter runs, and that submits once another has joined its key. */
struct keyed_guest {
	struct offer offer;
	struct gate gate;
	atomic_int result;
};

static void offer_after_gate(void *guest)
{
	struct keyed_guest *self = guest;

	gate_pass(&self->gate);
	self->result = execute_offer_patiently(&self->offer);
}

static int execute_keyed_guest(void *guest)
{
	const tpe_task task = {.run = offer_after_gate, .arg = guest};

	return tpe_execute_keyed(((struct keyed_guest *)guest)->offer.pool, 1, &task);
}

START_TEST(nor_does_one_that_its_submitter_runs)
{
	tpe_pool *pool = pool_of("core=1 queue=%s policy=caller-runs", one_place[_i].queue);
	struct keyed_guest guest = {.offer.pool = pool};
	struct gate gate = {0};
	struct probe follower = {0};
	struct caller submitter;

	occupy(pool, &gate, 1);
	for (int i = 0; i < one_place[_i].capacity; i++)
		OK(tpe_execute(pool, do_nothing, NULL));
	caller_start(&submitter, execute_keyed_guest, &guest);
	gate_await_arrivals(&guest.gate, 1);
	gate_open(&gate);
	EVENTUALLY(stats_of(pool).active == 0 && stats_of(pool).queued == 0);
	OK(execute_keyed_probe(pool, &follower));
	gate_open(&guest.gate);
	OK(caller_result(&submitter));
	ck_assert_int_eq(guest.result, -EDEADLK);
	OK(tpe_pool_destroy(pool));
	ASSERT_RAN(&follower);
	ASSERT_UNTOUCHED(&guest.offer.probe);
}
END_TEST

struct late_offer {
	struct offer offer;
	struct gate gate;
};

static int offer_for_a_while(void *late)
{
	struct late_offer *self = late;
	const tpe_task task = probe_task(&self->offer.probe);

	gate_pass(&self->gate);
	return tpe_execute_timed(self->offer.pool, &task, 20 * MOMENT);
}

START_TEST(a_key_in_another_threads_hands_is_no_deadlock)
{
	tpe_pool *pool = pool_of("core=2 queue=bounded:1");
	struct late_offer late = {.offer.pool = pool};
	struct gate gate = {0};
	struct probe evicted = {0};
	struct probe follower = {0};
	const tpe_task newcomer = {.run = do_nothing};
	struct caller worker;
	tpe_task victim;

	occupy(pool, &gate, 1);
	caller_execute(&worker, pool, offer_for_a_while, &late);
	gate_await_arrivals(&late.gate, 1);
	OK(execute_keyed_probe(pool, &evicted));
	OK(tpe_pool_evict(pool, &newcomer, &victim));
	OK(execute_keyed_probe(pool, &follower));
	gate_open(&gate);
	gate_open(&late.gate);
	ck_assert_int_eq(caller_result(&worker), -ETIMEDOUT);
	/* For the thread that does have it, no room will ever come. */
	ck_assert_int_eq(tpe_execute_timed(pool, &victim, PATIENCE), -EDEADLK);
	tpe_task_drop(&victim, -ECANCELED);
	OK(tpe_pool_destroy(pool));
	ASSERT_DROPPED(&evicted);
	ASSERT_RAN(&follower);
}
END_TEST

START_TEST(a_waiter_that_looks_for_deadlocks_keeps_its_turn)
{
	tpe_pool *pool = pool_of("core=1 queue=bounded:1");
	tpe_pool *other = pool_of("core=1");
	struct gate gate = {0};
	struct offer first = {.pool = pool};
	struct gate last_gate = {0};
	struct offer second = {.pool = pool, .probe.gate = &last_gate};
	struct caller keyed = {.call = execute_offer_patiently, .arg = &first};
	const tpe_task task = {.run = caller_run, .arg = &keyed};
	struct caller submitter;

	occupy(pool, &gate, 1);
	OK(tpe_execute(pool, do_nothing, NULL));
	OK(tpe_execute_keyed(other, 1, &task));
	caller_await_asleep(&keyed);
	caller_block(&submitter, execute_offer_patiently, &second);
	OK(tpe_sleep(20 * MOMENT)); /* several looks */
	gate_open(&gate);
	gate_await_arrivals(&last_gate, 1);
	ASSERT_RAN(&first.probe);
	gate_open(&last_gate);
	OK(caller_result(&submitter));
	OK(tpe_pool_destroy(other));
	OK(tpe_pool_destroy(pool));
}
END_TEST

struct parting_offer {
	struct late_offer late;
	atomic_int exits;
	atomic_int result;
};

static void offer_at_first_exit(void *parting)
{
	struct parting_offer *self = parting;

	if (self->exits++ == 0)
		self->result = offer_for_a_while(&self->late);
}

START_TEST(a_retired_worker_does_not_count_as_waiting_for_room)
{
	struct parting_offer parting = {0};
	tpe_config config = TPE_CONFIG_INIT;
	struct gate gate = {0};

	config.settings = "core=0 max=1 keep-alive=1ms queue=bounded:1";
	config.on_thread_exit = offer_at_first_exit;
	config.user_data = &parting;

	tpe_pool *pool = parting.late.offer.pool = pool_from(&config);

	OK(tpe_execute(pool, do_nothing, NULL));
	gate_await_arrivals(&parting.late.gate, 1);
	occupy(pool, &gate, 1);
	OK(tpe_execute(pool, do_nothing, NULL));
	gate_open(&parting.late.gate);
	EVENTUALLY(parting.result != 0);
	ck_assert_int_eq(parting.result, -ETIMEDOUT);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static int submit_thread_enders(void *pool)
{
	int status = 0;

	for (int i = 0; i < 5000 && status == 0; i++)
		status = tpe_execute(pool, exit_thread, NULL);
	return status;
}

START_TEST(a_worker_that_is_being_replaced_will_make_room)
{
	tpe_pool *pool = pool_of("core=2 queue=bounded:1 policy=block");

	OK(result_in_task(pool, submit_thread_enders, pool));
	OK(tpe_pool_destroy(pool));
}
END_TEST

START_TEST(every_throttled_keyed_submitter_goes_on_once_the_backlog_fits)
{
	tpe_pool *pool = pool_of("core=1 queue=bounded:1 policy=caller-runs");
	struct gate gates[3] = {0};
	struct probe running = {.gate = &gates[0]};
	struct probe queued = {.gate = &gates[1]};
	struct offer excess[] = {{pool, {.gate = &gates[2]}}, {.pool = pool}};
	struct caller submitters[2];

	OK(execute_keyed_probe(pool, &running));
	gate_await_arrivals(&gates[0], 1);
	OK(execute_keyed_probe(pool, &queued));
	for (int i = 0; i < 2; i++)
		caller_block(&submitters[i], execute_keyed_offer, &excess[i]);
	gate_open(&gates[0]);
	gate_await_arrivals(&gates[1], 1);
	caller_await_asleep(&submitters[0]);
	/* That leaves one task waiting, and no further place is freed. */
	gate_open(&gates[1]);
	for (int i = 0; i < 2; i++)
		OK(caller_result(&submitters[i]));
	gate_open(&gates[2]);
	OK(tpe_pool_destroy(pool));
	ASSERT_RAN(&excess[1].probe);
}
END_TEST

START_TEST(a_worker_tries_again_for_a_thread_before_it_reports_a_deadlock)
{
	struct test_factory factory = {.failing_call = 2};
	const tpe_config config = config_with_factory(&factory);
	struct offer offer = {.pool = variant_pool_from(SYNCHRONOUS, &config, "core=1 max=2")};

	OK(result_in_task(offer.pool, execute_offer_patiently, &offer));
	OK(tpe_pool_destroy(offer.pool));
	ASSERT_RAN(&offer.probe);
}
END_TEST

/* User code that runs on a worker after its call, and cannot end until another task has run. */
struct epilogue {
	tpe_pool *pool;
	struct gate call, helped;
};

static void open_gate(void *gate)
{
	gate_open(gate);
}

static int pass_call_gate(void *epilogue, void **result UNUSED)
{
	gate_pass(&((struct epilogue *)epilogue)->call);
	return 0;
}

static void wait_for_help(void *epilogue, void *result UNUSED)
{
	struct epilogue *self = epilogue;

	if (tpe_execute(self->pool, open_gate, &self->helped) == 0)
		gate_pass(&self->helped);
}

static int then_wait_for_help(tpe_future *ended UNUSED, void *epilogue, void **result UNUSED)
{
	wait_for_help(epilogue, NULL);
	return 0;
}

enum { IN_CONTINUATION, IN_DISPOSE, EPILOGUES };

START_TEST(a_task_is_not_handed_to_a_worker_that_still_runs_user_code)
{
	struct epilogue epilogue = {.pool = variant_pool(SYNCHRONOUS, "core=0 max=2")};
	tpe_call call = TPE_CALL_INIT;
	tpe_future *future = NULL;

	call.call = pass_call_gate;
	call.arg = &epilogue;
	call.dispose = _i == IN_DISPOSE ? wait_for_help : NULL;
	OK(tpe_submit_call(epilogue.pool, &call, &future));
	if (_i == IN_CONTINUATION)
		OK(tpe_future_then(future, NULL, then_wait_for_help, &epilogue, NULL));
	tpe_future_release(future);
	gate_open(&epilogue.call);
	EVENTUALLY(epilogue.helped.open);
	ck_assert_int_eq(settled_stats(epilogue.pool).threads, 2);
	OK(tpe_pool_destroy(epilogue.pool));
}
END_TEST

static void exit_after_gate(void *gate)
{
	gate_pass(gate);
	exit_thread(NULL);
}

static int wait_for_group(void *group)
{
	return tpe_group_wait(group, TPE_FOREVER);
}

enum { FOR_FUTURE, FOR_CONTINUATION, FOR_GROUP, WAITS };

START_TEST(a_sleeping_waiter_rescues_a_task_whose_worker_was_not_replaced)
{
	struct test_factory factory = {.failing_call = 2};
	const tpe_config config = config_with_factory(&factory);
	tpe_pool *pool = variant_pool_from(UNBOUNDED, &config, "core=1");
	struct gate gate = {0};
	struct probe probe = {0};
	struct probe sequel = {0};
	tpe_call call = TPE_CALL_INIT;
	tpe_group *group = NULL;
	tpe_future *future = NULL;
	struct caller waiter;

	call.call = probe_call;
	call.arg = &probe;
	OK(tpe_execute(pool, exit_after_gate, &gate));
	OK(tpe_group_create(&group, pool));
	OK(tpe_group_submit(group, &call, &future));
	if (_i == FOR_CONTINUATION) {
		tpe_future *source = future;

		future = then_probe(source, NULL, &sequel);
		tpe_future_release(source);
	}
	if (_i != FOR_GROUP)
		caller_block(&waiter, get_future, future);
	else
		caller_block(&waiter, wait_for_group, group);
	gate_open(&gate);
	OK(caller_result(&waiter));
	ASSERT_RAN(&probe);
	tpe_future_release(future);
	tpe_group_destroy(group);
	OK(tpe_pool_destroy(pool));
}
END_TEST

static void reclaim_and_exit(const tpe_task *task, void *unused UNUSED)
{
	tpe_task_drop(task, -ECANCELED);
	exit_thread(NULL);
}

static void *stop_and_exit(void *pool)
{
	tpe_pool_shutdown_now(pool, reclaim_and_exit, NULL);
	return pool;
}

enum { PLAIN_BACKLOG, KEYED_BACKLOG, BACKLOGS };

START_TEST(a_stop_whose_callback_ends_the_thread_drops_the_other_tasks)
{
	tpe_pool *pool = pool_of("core=1");
	struct gate gate = {0};
	struct probe probes[4] = {{.gate = &gate}};
	pthread_t stopper;
	void *returned = NULL;

	for (int i = 0; i < COUNT_OF(probes); i++) {
		OK((_i == KEYED_BACKLOG ? execute_keyed_probe : execute_probe)(pool, &probes[i]));
		gate_await_arrivals(&gate, 1);
	}
	OK(pthread_create(&stopper, NULL, stop_and_exit, pool));
	OK(pthread_join(stopper, &returned));
	ck_assert_ptr_null(returned);
	for (int i = 1; i < COUNT_OF(probes); i++)
		ASSERT_DROPPED(&probes[i]);
	gate_open(&gate);
	OK(tpe_pool_destroy(pool));
}
END_TEST

/* A policy that keeps the first rejected task, and runs it when it is destroyed. */
static int keep_first(void *kept, tpe_pool *pool UNUSED, const tpe_task *task,
                      tpe_reject_reason reason UNUSED)
{
	tpe_task *slot = kept;

	if (slot->run)
		return -EAGAIN;
	*slot = *task;
	return 0;
}

static void run_kept(void *kept)
{
	tpe_task_run(kept);
}

START_TEST(a_task_that_the_policy_kept_is_refused_when_it_submits_during_destroy)
{
	const tpe_policy_ops ops = {.struct_size = sizeof(ops),
	                            .name = "keep",
	                            .destroy = run_kept,
	                            .reject = keep_first};
	tpe_task kept = {0};
	tpe_config config = TPE_CONFIG_INIT;
	struct caller task;
	struct caller destroyer;

	config.policy_ops = &ops;
	config.policy_data = &kept;
	struct offer offer = {.pool = pool_from(&config)};

	OK(tpe_pool_shutdown(offer.pool));
	caller_execute(&task, offer.pool, execute_offer, &offer);
	caller_start(&destroyer, destroy_pool, offer.pool);
	OK(caller_result(&destroyer));
	ck_assert_int_eq(caller_result(&task), -ESHUTDOWN);
	ASSERT_UNTOUCHED(&offer.probe);
}
END_TEST

static void count_shutdown(tpe_pool *pool UNUSED, void *count)
{
	increment(count);
}

START_TEST(a_stop_whose_callback_ends_the_thread_is_still_announced)
{
	tpe_config config = TPE_CONFIG_INIT;
	atomic_int announcements = 0;
	struct jam jam;
	pthread_t stopper;

	config.on_shutdown = count_shutdown;
	config.user_data = &announcements;
	jam_start_full(&jam, UNBOUNDED, &config);
	OK(pthread_create(&stopper, NULL, stop_and_exit, jam.pool));
	OK(pthread_join(stopper, NULL));
	jam_end(&jam);
	ck_assert_int_eq(announcements, 1);
}
END_TEST

START_TEST(a_task_is_not_handed_to_a_worker_that_disposes_for_a_cancelled_continuation)
{
	struct epilogue epilogue = {.pool = variant_pool(SYNCHRONOUS, "core=0 max=4")};
	const tpe_call call = {.struct_size = sizeof(call),
	                       .call = pass_call_gate,
	                       .arg = &epilogue,
	                       .dispose = wait_for_help};
	struct probe probe = {0};
	tpe_future *source = NULL;

	OK(tpe_submit_call(epilogue.pool, &call, &source));
	tpe_future *next = then_probe(source, epilogue.pool, &probe);

	ck_assert(tpe_future_cancel(next, false));
	tpe_future_release(next);
	tpe_future_release(source);
	gate_open(&epilogue.call);
	EVENTUALLY(epilogue.helped.open);
	OK(tpe_pool_destroy(epilogue.pool));
}
END_TEST

START_TEST(a_throttled_keyed_submitter_goes_on_behind_one_that_needs_a_place)
{
	tpe_pool *pool = pool_of("core=1 queue=bounded:1 policy=caller-runs");
	struct gate gates[2] = {0};
	struct probe held[2] = {{.gate = &gates[0]}, {.gate = &gates[1]}};
	struct offer offers[2] = {{.pool = pool}, {.pool = pool}};
	struct caller patient;
	struct caller throttled;

	OK(execute_keyed_probe(pool, &held[0]));
	gate_await_arrivals(&gates[0], 1);
	OK(execute_keyed_probe(pool, &held[1]));
	caller_block(&patient, execute_offer_patiently, &offers[0]);
	caller_block(&throttled, execute_keyed_offer, &offers[1]);
	gate_open(&gates[0]);
	OK(caller_result(&throttled));
	gate_open(&gates[1]);
	OK(caller_result(&patient));
	OK(tpe_pool_destroy(pool));
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("progress");
	TCase *tcase = add_case(suite, "progress");

	tcase_add_loop_test(tcase, a_keyed_task_does_not_wait_for_room_that_its_own_key_holds, 0,
	                    COUNT_OF(one_place));
	tcase_add_loop_test(tcase, nor_does_one_that_its_submitter_runs, 0, COUNT_OF(one_place));
	tcase_add_test(tcase, a_key_in_another_threads_hands_is_no_deadlock);
	tcase_add_test(tcase, a_waiter_that_looks_for_deadlocks_keeps_its_turn);
	tcase_add_test(tcase, a_retired_worker_does_not_count_as_waiting_for_room);
	tcase_add_test(tcase, every_throttled_keyed_submitter_goes_on_once_the_backlog_fits);
	tcase_add_test(tcase, a_worker_tries_again_for_a_thread_before_it_reports_a_deadlock);
	tcase_add_loop_test(tcase, a_task_is_not_handed_to_a_worker_that_still_runs_user_code, 0,
	                    EPILOGUES);
	tcase_add_loop_test(tcase, a_sleeping_waiter_rescues_a_task_whose_worker_was_not_replaced,
	                    0, WAITS);
	tcase_add_loop_test(tcase, a_stop_whose_callback_ends_the_thread_drops_the_other_tasks, 0,
	                    BACKLOGS);
	tcase_add_test(tcase,
	               a_task_that_the_policy_kept_is_refused_when_it_submits_during_destroy);
	tcase_add_test(tcase, a_stop_whose_callback_ends_the_thread_is_still_announced);
	tcase_add_test(tcase,
	               a_task_is_not_handed_to_a_worker_that_disposes_for_a_cancelled_continuation);
	tcase_add_test(tcase, a_throttled_keyed_submitter_goes_on_behind_one_that_needs_a_place);
	tcase_add_test(add_native_case(suite, "many threads"),
	               a_worker_that_is_being_replaced_will_make_room);
	return suite;
}
