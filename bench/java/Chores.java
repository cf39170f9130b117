import java.util.Arrays;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The twins of contenders/libtpe_chores.cpp, and the life cycle. */
final class Chores {
	/** Gets a new pool whose workers are held, and must release them. */
	interface HeldTrial {
		long run(Pool pool, int count);
	}

	/** Each is a task of its own, for remove() to find. */
	private static final class Distinct implements Runnable {
		public void run() {
			Tally.add();
		}
	}

	private static final class Timers {
		private static final long HOUR = TimeUnit.HOURS.toMicros(1);
		private final ScheduledExecutorService scheduler;
		private final Future<?>[] pending;
		private int scheduled;
		private int slot;

		Timers(Pool pool, int count) {
			scheduler = (ScheduledExecutorService)pool.executor;
			pending = new Future<?>[count];
			Arrays.setAll(pending, i -> schedule());
			flush();
		}

		Future<?> schedule() {
			return scheduler.schedule(Workloads.EMPTY, HOUR + Run.scatter(scheduled++),
			                          TimeUnit.MICROSECONDS);
		}

		static void cancel(Future<?> timer) {
			Run.require(timer.cancel(false), "a timer could not be cancelled");
		}

		void replaceOne(boolean oldest) {
			cancel(pending[slot]);
			pending[slot] = schedule();
			if (oldest && ++slot == pending.length)
				slot = 0;
		}

		/** A timer due now ends only after any work that was left to the timer thread. */
		void flush() {
			Run.unchecked(scheduler.schedule(() -> 0, 1, TimeUnit.NANOSECONDS)::get);
		}
	}

	static void timers(Pool pool, Run run) {
		boolean oldest = run.number("oldest", 0) != 0;
		Timers timers = new Timers(pool, run.number("pending", 100_000));
		run.measure(count -> Run.timed(() -> {
			for (int i = 0; i < count; i++)
				timers.replaceOne(oldest);
			timers.flush();
		}));
		Arrays.stream(timers.pending).forEach(Timers::cancel);
	}

	static void reject(Pool pool, Run run) {
		int capacity = pool.threadPool().getQueue().remainingCapacity();
		pool.holdWorkers();
		for (int i = 0; i < capacity; i++)
			pool.execute(Workloads.EMPTY);
		run.measure(count -> Run.timed(() -> {
			for (int i = 0; i < count; i++) {
				try {
					pool.execute(Workloads.EMPTY);
				} catch (RejectedExecutionException refused) {
					Tally.add();
				}
			}
			Tally.await(count);
		}));
		pool.releaseWorkers(capacity);
	}

	static void lifecycle(Run run) {
		run.measure(count -> Run.timed(() -> {
			for (int i = 0; i < count; i++) {
				try (Pool pool = new Pool(run)) {
					pool.holdWorkers();
					pool.openGate();
				}
			}
			Tally.await((long)count * run.number("workers", 2));
		}));
	}

	static void onHeldPool(Run run, HeldTrial trial) {
		run.measure(count -> {
			try (Pool pool = new Pool(run)) {
				pool.holdWorkers();
				return trial.run(pool, count);
			}
		});
	}

	private static Runnable[] queueDistinctTasks(Pool pool, int count) {
		Runnable[] tasks = new Runnable[count];
		for (int i = 0; i < count; i++)
			pool.execute(tasks[i] = new Distinct());
		return tasks;
	}

	private static void remove(Pool pool, Runnable task) {
		Run.require(pool.threadPool().remove(task), "a task was not found");
	}

	static long shutdownNow(Pool pool, int count) {
		queueDistinctTasks(pool, count);
		long elapsed = Run.timed(() -> pool.executor.shutdownNow().forEach(task -> Tally.add()));
		pool.releaseWorkers(count);
		return elapsed;
	}

	static long removeEach(Pool pool, int count) {
		Runnable[] tasks = queueDistinctTasks(pool, count);
		long elapsed = Run.timed(() -> {
			for (Runnable task : tasks)
				remove(pool, task);
		});
		pool.releaseWorkers(0);
		return elapsed;
	}

	static long removeLast(Pool pool, int count) {
		Runnable[] tasks = queueDistinctTasks(pool, count);
		long elapsed = Run.timed(() -> remove(pool, tasks[count - 1]));
		pool.releaseWorkers(count - 1);
		return elapsed;
	}

	static long cancelFutures(Pool pool, int count) {
		Future<?>[] futures = new Future<?>[count];
		Arrays.setAll(futures, i -> pool.executor.submit(Workloads.EMPTY));
		return Run.timed(() -> {
			for (Future<?> future : futures)
				Run.require(future.cancel(false), "a future could not be cancelled");
			pool.execute(Workloads.EMPTY);
			pool.releaseWorkers(1);
		});
	}
}
