/*
 * POSIX threads. A new thread inherits much from the one that starts it, which here is any
 * submitter. So the factory notes what its creator is like, and makes each thread like that.
 */
#include "lists.h"

#include <fenv.h>
#include <internal/atomic.h>
#include <pthread.h>
#include <stdio.h>
#include <strings.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <tpe/plugin.h>

enum {
	NAME_BYTES = 16, /* the kernel's limit, with the terminator */
	DEFAULT_STACK = 8 << 20,
	MIN_STACK = 128 << 10, /* the thread's own variables come out of its stack too */
	MAX_STACK = 1 << 30,
};

struct posix_factory {
	uint32_t threads_named; /* atomic; the rest is constant */
	char prefix[NAME_BYTES];
	size_t stack;
	struct tpe_cpu_set cpus;
	int nice;
	int scheduler;
	struct sched_param scheduler_priority;
	int timer_slack;
	fenv_t floating_point;
	sigset_t blocked;
	tpe_thread_traits traits;
};

struct launch {
	const struct posix_factory *factory;
	char name[NAME_BYTES];
	tpe_thread_fn *entry;
	void *arg;
};

/* Signals that a thread brings on itself. Blocked, they would kill the process unhandled. */
static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGABRT};

static void *thread_main(void *arg)
{
	const struct launch launch = *(struct launch *)arg;
	const struct posix_factory *const factory = launch.factory;

	free(arg);
	/* These were possible at creation. If the kernel refuses one now, work matters more. */
	sched_setaffinity(0, sizeof(factory->cpus), factory->cpus.sets);
	sched_setscheduler(0, factory->scheduler, &factory->scheduler_priority);
	setpriority(PRIO_PROCESS, 0, factory->nice);
	prctl(PR_SET_TIMERSLACK, (unsigned long)factory->timer_slack);
	prctl(PR_SET_NAME, launch.name);
	fesetenv(&factory->floating_point);
	return launch.entry(launch.arg);
}

/* Shortens the prefix, between characters, to keep the number. */
static void name_thread(struct posix_factory *factory, char name[NAME_BYTES])
{
	char suffix[NAME_BYTES];
	const int suffix_length =
	        snprintf(suffix, sizeof(suffix), "-%u", tpe_add(&factory->threads_named, 1) + 1);
	size_t length = strnlen(factory->prefix, (size_t)(NAME_BYTES - 1 - suffix_length));

	while (length > 0 && (factory->prefix[length] & 0xc0) == 0x80)
		length--;
	memcpy(mempcpy(name, factory->prefix, length), suffix, (size_t)suffix_length + 1);
}

static int posix_spawn_thread(void *self, tpe_thread_fn *entry, void *arg)
{
	struct posix_factory *const factory = self;
	struct launch *const launch = malloc(sizeof(*launch));
	pthread_attr_t attributes;
	pthread_t thread;

	if (!launch)
		return -ENOMEM;
	*launch = (struct launch){.factory = factory, .entry = entry, .arg = arg};
	name_thread(factory, launch->name);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, factory->stack);

	int status = pthread_attr_setsigmask_np(&attributes, &factory->blocked);

	if (status == 0)
		status = pthread_create(&thread, &attributes, thread_main, launch);
	pthread_attr_destroy(&attributes);
	if (status != 0)
		free(launch);
	return -status;
}

static void take_after_creator(struct posix_factory *factory)
{
	sched_getaffinity(0, sizeof(factory->cpus), factory->cpus.sets);
	factory->nice = getpriority(PRIO_PROCESS, 0);
	factory->scheduler = sched_getscheduler(0);
	sched_getparam(0, &factory->scheduler_priority);
	factory->timer_slack = prctl(PR_GET_TIMERSLACK);
	fegetenv(&factory->floating_point);
}

/* Only the kernel knows what it allows, so the next two try a setting and then undo it. */

static int set_cpus(struct posix_factory *factory, const char *text, tpe_error *error)
{
	const struct tpe_cpu_set own = factory->cpus;
	struct tpe_cpu_set shared;

	if (!tpe_parse_cpus(text, &factory->cpus))
		return tpe_error_set(error, -EINVAL, "cpus \"%.60s\" is no list like \"0,2,4-7\"",
		                     text);
	CPU_AND_S(sizeof(shared), shared.sets, own.sets, factory->cpus.sets);
	if (CPU_COUNT_S(sizeof(shared), shared.sets) > 0)
		return 0;
	if (sched_setaffinity(0, sizeof(factory->cpus), factory->cpus.sets) != 0)
		return tpe_error_set(error, -EINVAL, "cpus \"%.60s\" names no usable CPU", text);
	sched_setaffinity(0, sizeof(own), own.sets);
	return 0;
}

static int set_nice(struct posix_factory *factory, int nice, tpe_error *error)
{
	if (nice < factory->nice) {
		if (setpriority(PRIO_PROCESS, 0, nice) != 0)
			return tpe_error_set(error, -EPERM, "nice \"%d\" needs CAP_SYS_NICE", nice);
		setpriority(PRIO_PROCESS, 0, factory->nice);
	}
	factory->nice = nice;
	return 0;
}

static int set_mask(struct posix_factory *factory, const char *text, tpe_error *error)
{
	if (strcasecmp(text, "all") == 0)
		sigfillset(&factory->blocked);
	else if (strcasecmp(text, "none") == 0)
		sigemptyset(&factory->blocked);
	else if (strcasecmp(text, "inherit") == 0)
		pthread_sigmask(SIG_BLOCK, NULL, &factory->blocked);
	else if (!tpe_parse_signals(text, &factory->blocked))
		return tpe_error_set(error, -EINVAL,
		                     "sigmask \"%.60s\" is not all, none, inherit or a list like "
		                     "\"INT,TERM\"",
		                     text);
	for (size_t i = 0; i < sizeof(fault_signals) / sizeof(*fault_signals); i++)
		sigdelset(&factory->blocked, fault_signals[i]);
	return 0;
}

static bool is_fault_signal(int number)
{
	for (size_t i = 0; i < sizeof(fault_signals) / sizeof(*fault_signals); i++) {
		if (fault_signals[i] == number)
			return true;
	}
	return false;
}

static void interrupt_system_call(int number)
{
	(void)number;
}

static int set_interrupt_signal(struct posix_factory *factory, const char *text, tpe_error *error)
{
	const struct sigaction ours = {.sa_handler = interrupt_system_call};
	struct sigaction current;
	int number = 0;

	if (!tpe_parse_signal(text, &number) || is_fault_signal(number) || number == SIGKILL ||
	    number == SIGSTOP || sigaction(number, NULL, &current) != 0)
		return tpe_error_set(
		        error, -EINVAL,
		        "interrupt-signal \"%.60s\" is no free signal like USR1 or RTMIN+1", text);
	if (current.sa_handler == SIG_DFL || current.sa_handler == SIG_IGN)
		sigaction(number, &ours, NULL);
	else if (current.sa_flags & SA_RESTART)
		return tpe_error_set(error, -EINVAL,
		                     "interrupt-signal \"%.60s\" has a handler with SA_RESTART",
		                     text);
	sigdelset(&factory->blocked, number);
	factory->traits.interrupt_signal = number;
	return 0;
}

static int configure(struct posix_factory *factory, tpe_options *options, tpe_error *error)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const char *name = "tpe";
	const char *cpus = NULL;
	const char *mask = "all";
	const char *interrupt = NULL;
	int64_t stack = DEFAULT_STACK;
	int64_t nice = factory->nice;
	bool daemon = true;

	tpe_options_get_string(options, "name", &name);
	tpe_options_get_int(options, "stack", 1, MAX_STACK, &stack);
	tpe_options_get_string(options, "cpus", &cpus);
	tpe_options_get_int(options, "nice", -20, 19, &nice);
	tpe_options_get_string(options, "sigmask", &mask);
	tpe_options_get_string(options, "interrupt-signal", &interrupt);
	tpe_options_get_bool(options, "daemon", &daemon);

	memcpy(factory->prefix, name, strnlen(name, NAME_BYTES - 1));
	factory->stack = ((size_t)(stack < MIN_STACK ? MIN_STACK : stack) + page - 1) / page * page;
	factory->traits.finish_at_exit = !daemon;

	int status = tpe_options_check(options);

	if (status == 0 && cpus)
		status = set_cpus(factory, cpus, error);
	if (status == 0)
		status = set_nice(factory, (int)nice, error);
	if (status == 0)
		status = set_mask(factory, mask, error);
	if (status == 0 && interrupt)
		status = set_interrupt_signal(factory, interrupt, error);
	return status;
}

static int posix_create(void **self, tpe_options *options, void *data, tpe_error *error)
{
	struct posix_factory *const factory = calloc(1, sizeof(*factory));

	(void)data;
	if (!factory)
		return tpe_error_set(error, -ENOMEM, "out of memory");
	take_after_creator(factory);

	const int status = configure(factory, options, error);

	if (status == 0)
		*self = factory;
	else
		free(factory);
	return status;
}

static void posix_describe(void *self, tpe_thread_traits *traits)
{
	const struct posix_factory *const factory = self;

	*traits = factory->traits;
}

const tpe_factory_ops tpe_posix_factory = {
        .struct_size = sizeof(tpe_factory_ops),
        .name = "posix",
        .create = posix_create,
        .destroy = free,
        .spawn = posix_spawn_thread,
        .describe = posix_describe,
};
