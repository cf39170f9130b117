/* One outcome per task: every way to submit, under every queue and policy and both shutdowns. */
#include "fixtures.h"

#include <dirent.h>

enum { WORKERS = 2, SUBMITTERS = 2, ITEMS = 48, WIDE = 4, KEYS = 3, EXIT_EVERY = 7 };

struct item {
	struct probe probe; /* first, so that probe_drop() takes an item */
	int index;
	bool ends_thread;
	bool accepted;
	tpe_future *future;
	atomic_int returns;
	int announcements; /* by the completion queue */
};

struct rig {
	const struct feature *feature;
	tpe_pool *pool;
	tpe_group *group;
	tpe_completions *completions;
	struct item items[ITEMS];
	atomic_int next;
	atomic_int finished_submitters;
};

struct feature {
	const char *name;
	void (*submit)(struct rig *rig, struct item *items);
	int width; /* items for each call of submit */
};

static void item_run(void *item)
{
	struct item *self = item;

	probe_run(&self->probe);
	if (self->ends_thread && tpe_worker_index() >= 0)
		pthread_exit(NULL);
}

static int item_call(void *item, void **result)
{
	item_run(item);
	return idle_call(item, result);
}

static int item_then(tpe_future *ended, void *item, void **result)
{
	(void)ended;
	return item_call(item, result);
}

static void item_range(size_t begin, size_t end, void *items)
{
	for (size_t i = begin; i < end; i++)
		item_run((struct item *)items + i);
}

static void item_reclaim(const tpe_task *task, void *context)
{
	(void)context;
	if (task->run == item_run)
		atomic_fetch_add(&((struct item *)task->arg)->returns, 1);
	else
		tpe_task_drop(task, -ECANCELED);
}

static tpe_task item_task(struct item *item)
{
	return (tpe_task){.run = item_run, .arg = item, .drop = probe_drop};
}

static void by_batch(struct rig *rig, struct item *items)
{
	tpe_task tasks[WIDE];
	size_t accepted = 0;

	for (int i = 0; i < WIDE; i++)
		tasks[i] = item_task(&items[i]);
	tpe_execute_batch(rig->pool, tasks, WIDE, &accepted);
	for (size_t i = 0; i < accepted; i++)
		items[i].accepted = true;
}

static void by_key(struct rig *rig, struct item *item)
{
	const tpe_task task = item_task(item);

	item->accepted = tpe_execute_keyed(rig->pool, item->index % KEYS, &task) == 0;
}

static void by_deadline(struct rig *rig, struct item *item)
{
	const tpe_task task = item_task(item);

	item->accepted = tpe_execute_within(rig->pool, &task, item->index % 2 ? 1 : TPE_HOURS) == 0;
}

static void by_group(struct rig *rig, struct item *item)
{
	const tpe_call call = {.struct_size = sizeof(call), .call = item_call, .arg = item};

	item->accepted = tpe_group_submit(rig->group, &call, &item->future) == 0;
}

static void by_timer(struct rig *rig, struct item *item)
{
	static const tpe_duration delays[] = {0, 50 * TPE_MICROSECONDS, TPE_HOURS};
	const tpe_duration delay = delays[item->index % COUNT_OF(delays)];

	item->accepted = tpe_schedule(rig->pool, delay, item_call, item, &item->future) == 0;
}

static void by_continuation(struct rig *rig, struct item *item)
{
	tpe_pool *where = item->index % 2 ? rig->pool : NULL;
	tpe_future *first = NULL;

	if (tpe_submit(rig->pool, idle_call, NULL, &first) != 0)
		return;
	item->accepted = tpe_future_then(first, where, item_then, item, &item->future) == 0;
	tpe_future_release(first);
}

static void by_completion(struct rig *rig, struct item *item)
{
	item->accepted = tpe_submit(rig->pool, item_call, item, &item->future) == 0;
	if (item->accepted && tpe_completions_watch(rig->completions, item->future, item) == 0)
		item->announcements--;
}

static void by_invocation(struct rig *rig, struct item *items)
{
	tpe_invocation calls[WIDE];

	for (int i = 0; i < WIDE; i++)
		calls[i] = (tpe_invocation){.call = item_call, .arg = &items[i]};
	if (items->index / WIDE % 2)
		tpe_invoke_all(rig->pool, calls, WIDE, TPE_FOREVER);
	else
		tpe_invoke_any(rig->pool, calls, WIDE, TPE_FOREVER, NULL);
	for (int i = 0; i < WIDE; i++) {
		/* A loser that is interrupted and then ends its thread also counts as cancelled. */
		const bool cancelled_late = items[i].ends_thread && items[i].probe.runs;

		items[i].accepted = calls[i].status != -ECANCELED || cancelled_late;
	}
}

static void by_loop(struct rig *rig, struct item *items)
{
	tpe_parallel_for(rig->pool, 0, WIDE, 1, item_range, items);
	for (int i = 0; i < WIDE; i++)
		items[i].accepted = true;
}

static const struct feature features[] = {
        {"batch", by_batch, WIDE},        {"keyed", by_key, 1},
        {"deadline", by_deadline, 1},     {"group", by_group, 1},
        {"loop", by_loop, WIDE},          {"continuation", by_continuation, 1},
        {"completion", by_completion, 1}, {"invoke", by_invocation, WIDE},
        {"timer", by_timer, 1},
};

static void *submit_items(void *arg)
{
	struct rig *rig = arg;

	for (int i; (i = atomic_fetch_add(&rig->next, rig->feature->width)) < ITEMS;)
		rig->feature->submit(rig, &rig->items[i]);
	atomic_fetch_add(&rig->finished_submitters, 1);
	return NULL;
}

static void rig_init(struct rig *rig, const struct feature *feature, tpe_pool *pool)
{
	*rig = (struct rig){.feature = feature, .pool = pool};
	for (int i = 0; i < ITEMS; i++) {
		rig->items[i].index = i;
		rig->items[i].ends_thread = i % EXIT_EVERY == 1;
	}
	OK(tpe_group_create(&rig->group, pool));
	OK(tpe_completions_create(&rig->completions));
}

/* A future that says its call never ran stands for a drop. */
static int drops_of(const struct item *item)
{
	if (!item->future)
		return item->probe.drops;
	return tpe_future_get(item->future, 0, NULL) == -ECANCELED && !item->probe.runs;
}

static void rig_check_and_free(struct rig *rig, const char *scenario)
{
	tpe_completion entry;

	OK(tpe_pool_destroy(rig->pool));
	tpe_group_destroy(rig->group);
	while (tpe_completions_take(rig->completions, &entry, 1)) {
		((struct item *)entry.tag)->announcements++;
		tpe_future_release(entry.future);
	}
	tpe_completions_destroy(rig->completions);
	for (struct item *item = rig->items; item < rig->items + ITEMS; item++) {
		const int drops = drops_of(item);
		const bool pending =
		        item->future && tpe_future_get(item->future, 0, NULL) == -ETIMEDOUT;

		if (item->probe.runs + drops + item->returns != item->accepted || pending ||
		    item->announcements)
			ck_abort_msg("%s, %s: item %d: accepted %d, ran %d, dropped %d, "
			             "returned %d, pending %d, surplus announcements %d",
			             rig->feature->name, scenario, item->index, item->accepted,
			             item->probe.runs, drops, item->returns, pending,
			             item->announcements);
		tpe_future_release(item->future);
	}
}

/* Held workers stop the submitters from getting further than this. */
static bool backed_up(struct rig *rig)
{
	const tpe_stats stats = stats_of(rig->pool);

	return rig->finished_submitters == SUBMITTERS || stats.rejected > 0 || stats.queued >= WIDE;
}

enum moment { WHILE_HELD, MIDWAY, AT_THE_END, MOMENTS };

static void play(const struct feature *feature, const char *settings, enum moment moment, bool stop)
{
	pthread_t submitters[SUBMITTERS];
	struct gate gate = {0};
	struct rig rig;
	char scenario[256];

	rig_init(&rig, feature, pool_of("core=%d %s", WORKERS, settings));
	if (moment == WHILE_HELD)
		occupy(rig.pool, &gate, WORKERS);
	for (int i = 0; i < SUBMITTERS; i++)
		submitters[i] = thread_start(submit_items, &rig);
	if (moment == WHILE_HELD)
		EVENTUALLY(backed_up(&rig));
	else
		EVENTUALLY(rig.next >= (moment == MIDWAY ? ITEMS / 4 : ITEMS));
	if (stop)
		ck_assert_int_ge(tpe_pool_shutdown_now(rig.pool, item_reclaim, NULL), 0);
	else
		OK(tpe_pool_shutdown(rig.pool));
	gate_open(&gate);
	for (int i = 0; i < SUBMITTERS; i++)
		OK(pthread_join(submitters[i], NULL));
	snprintf(scenario, sizeof(scenario), "%s, moment %d, stop %d", settings, moment, stop);
	rig_check_and_free(&rig, scenario);
}

START_TEST(every_task_has_one_outcome)
{
	char settings[128];

	for (int policy = 0; policy < ALL_POLICIES; policy++) {
		snprintf(settings, sizeof(settings), "queue=%s policy=%s",
		         queue_specs[_i % ALL_QUEUES], policy_specs[policy]);
		for (int moment = 0; moment < MOMENTS; moment++) {
			play(&features[_i / ALL_QUEUES], settings, moment, false);
			play(&features[_i / ALL_QUEUES], settings, moment, true);
		}
	}
}
END_TEST

static int threads_in_process(void)
{
	DIR *tasks = opendir("/proc/self/task");
	int count = 0;

	ck_assert_ptr_nonnull(tasks);
	while (readdir(tasks))
		count++;
	OK(closedir(tasks));
	return count;
}

START_TEST(only_timers_need_a_thread_of_their_own)
{
	const bool timers = features[_i].submit == by_timer;
	struct nursery nursery = {0};
	struct rig rig;

	rig_init(&rig, &features[_i], nursery_pool(&nursery, "core=2 histograms=on"));
	for (int i = 0; i < ITEMS; i++)
		rig.items[i].ends_thread = false;
	ck_assert_int_eq(nursery.spawned, 0);
	ck_assert_int_eq(tpe_pool_prestart(rig.pool, 2), 2);

	const int before = threads_in_process();

	submit_items(&rig);
	ck_assert_int_eq(stats_at_rest(rig.pool).threads, 2);
	ck_assert_int_eq(nursery.spawned, 2 + timers);
	ck_assert_int_le(threads_in_process(), before + timers);
	rig_check_and_free(&rig, "at rest");
}
END_TEST

Suite *make_suite(void)
{
	Suite *suite = suite_create("outcomes");
	TCase *tcase = add_case(suite, "outcomes");

	tcase_add_loop_test(tcase, every_task_has_one_outcome, 0, COUNT_OF(features) * ALL_QUEUES);
	tcase_add_loop_test(tcase, only_timers_need_a_thread_of_their_own, 0, COUNT_OF(features));
	return suite;
}
