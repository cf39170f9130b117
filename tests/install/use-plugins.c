/*
 * usage: use-plugins SETTINGS COUNT
 * Submits tasks 1 to COUNT to a pool whose one worker is held, and prints what became of each.
 */
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include <tpe/tpe.h>

enum { MAX_TASKS = 16, NAME_SIZE = 16 };

struct record {
	int status;
	int dropped;
	int runs;
	int turn; /* among the tasks of its thread */
	char thread[NAME_SIZE];
};

static void hold(void *gate)
{
	sem_wait(gate);
}

static void run(void *arg)
{
	static _Thread_local int turns;
	struct record *record = arg;

	record->runs++;
	record->turn = ++turns;
	prctl(PR_GET_NAME, record->thread);
}

static void drop(void *arg, int why)
{
	struct record *record = arg;

	(void)why;
	record->dropped++;
}

static void print_record(const struct record *record)
{
	if (record->runs + record->dropped + (record->status != 0) != 1)
		printf(" not-one-outcome");
	else if (record->runs)
		printf(" %s#%d", record->thread, record->turn);
	else if (record->dropped)
		printf(" dropped");
	else
		printf(" %s", record->status == -ESHUTDOWN ? "shut-down" : "refused");
}

int main(int argc, char **argv)
{
	static struct record records[MAX_TASKS];
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : MAX_TASKS;
	tpe_config config = TPE_CONFIG_INIT;
	tpe_error error;
	tpe_pool *pool;
	sem_t gate;

	if (count >= MAX_TASKS)
		return 2;
	config.core_threads = 1;
	config.factory = "posix:name=main";
	config.settings = argv[1];
	if (tpe_pool_create(&pool, &config, &error) != 0) {
		puts(error.message);
		return 1;
	}
	sem_init(&gate, 0, 0);
	tpe_execute(pool, hold, &gate);
	/* One more task comes after shutdown. */
	for (long i = 0; i <= count; i++) {
		const tpe_task task = {.run = run, .arg = &records[i], .drop = drop};

		if (i == count)
			tpe_pool_shutdown(pool);
		records[i].status = tpe_execute_task(pool, &task);
	}
	sem_post(&gate);
	tpe_pool_destroy(pool);
	for (long i = 0; i <= count; i++)
		print_record(&records[i]);
	putchar('\n');
	return 0;
}
