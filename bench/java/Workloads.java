import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.RecursiveAction;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.IntConsumer;

/** The twins of harness/throughput.cpp and harness/latency.cpp. */
final class Workloads {
	static final Runnable EMPTY = Tally::add;
	private static final int FUTURES_AT_ONCE = 1000;

	private static long produce(int producers, int count, IntConsumer submitShare) {
		AtomicInteger absent = new AtomicInteger(producers);
		for (int i = 1; i < producers; i++)
			new Thread(() -> {
				absent.decrementAndGet();
				while (absent.get() != 0)
					Thread.yield();
				submitShare.accept(count / producers);
				Tally.add();
			}).start();
		while (absent.get() != 1)
			Thread.yield();
		return Run.timed(() -> {
			absent.decrementAndGet();
			submitShare.accept(count / producers + count % producers);
			Tally.await(count + producers - 1);
		});
	}

	static void copies(Pool pool, Run run, Runnable task) {
		int producers = run.number("producers", 1);
		run.measure(count -> produce(producers, count, share -> {
			for (int i = 0; i < share; i++)
				pool.execute(task);
		}));
	}

	static void busy(Pool pool, Run run) {
		long length = run.number("us", 1) * 1000L;
		copies(pool, run, () -> {
			long end = System.nanoTime() + length;
			while (System.nanoTime() < end) {
			}
			Tally.add();
		});
	}

	static void sleeping(Pool pool, Run run) {
		long length = run.number("us", 1) * 1000L;
		copies(pool, run, () -> {
			Run.sleepFor(length);
			Tally.add();
		});
	}

	/** Higher priorities first, and ties in submission order. */
	private record Ranked(int priority, int order) implements Runnable, Comparable<Ranked> {
		public void run() {
			Tally.add();
		}

		public int compareTo(Ranked other) {
			return priority != other.priority ? other.priority - priority : order - other.order;
		}
	}

	static void priority(Pool pool, Run run) {
		int shift = 31 - run.number("bits", 3);
		run.measure(count -> produce(1, count, share -> {
			for (int i = 0; i < share; i++)
				pool.execute(new Ranked(Run.scatter(i) >> shift, i));
		}));
	}

	@SuppressWarnings("serial")
	private static final class Forking extends RecursiveAction {
		private final int size;

		Forking(int size) {
			this.size = size;
		}

		protected void compute() {
			int below = size - 1;
			if (below > 1)
				new Forking(below / 2).fork();
			if (below > 0)
				new Forking(below - below / 2).fork();
			Tally.add();
		}
	}

	private record Submitting(Pool pool, int size) implements Runnable {
		public void run() {
			int below = size - 1;
			if (below > 1)
				pool.execute(new Submitting(pool, below / 2));
			if (below > 0)
				pool.execute(new Submitting(pool, below - below / 2));
			Tally.add();
		}
	}

	static void tree(Pool pool, Run run) {
		run.measure(count -> produce(1, count, size -> {
			if (pool.executor instanceof ForkJoinPool forkJoin)
				forkJoin.execute(new Forking(size));
			else
				pool.execute(new Submitting(pool, size));
		}));
	}

	static void futures(Pool pool, Run run) {
		Future<?>[] futures = new Future<?>[FUTURES_AT_ONCE];
		// The calls and their results are made once, so that only the futures are allocated.
		Returning[] calls = new Returning[FUTURES_AT_ONCE];
		Arrays.setAll(calls, slot -> new Returning());
		run.measure(count -> Run.timed(() -> {
			for (int done = 0; done < count; done += FUTURES_AT_ONCE)
				submitAndGet(pool, calls, futures, Math.min(FUTURES_AT_ONCE, count - done));
		}));
	}

	private static final class Returning implements Callable<Object> {
		public Object call() {
			return this;
		}
	}

	private static void submitAndGet(Pool pool, Returning[] calls, Future<?>[] futures, int wave) {
		for (int slot = 0; slot < wave; slot++)
			futures[slot] = pool.executor.submit(calls[slot]);
		for (int slot = 0; slot < wave; slot++)
			Run.require(Run.unchecked(futures[slot]::get) == calls[slot],
			            "a future had the wrong result");
	}

	static void roundTrip(Pool pool, Run run) {
		AtomicLongArray echo = Tally.padded();
		Runnable[] tasks = {() -> echo.setRelease(Tally.MIDDLE, 0), () -> echo.setRelease(Tally.MIDDLE, 1)};
		run.measure(count -> Run.timed(() -> {
			int sent = (int)echo.get(Tally.MIDDLE);
			for (int i = 0; i < count; i++)
				bounce(pool, tasks[sent ^= 1], echo, sent);
		}));
	}

	private static void bounce(Pool pool, Runnable task, AtomicLongArray echo, int answer) {
		pool.execute(task);
		while (echo.getAcquire(Tally.MIDDLE) != answer) {
		}
	}

	static void sparse(Pool pool, Run run) {
		long gap = run.number("us", 500) * 1000L;
		int count = (int)(run.runTime() / gap + 1);
		long[] waits = new long[count];
		long[] started = new long[count];
		Runnable[] tasks = new Runnable[count];
		Arrays.setAll(tasks, i -> (Runnable)() -> {
			started[i] = System.nanoTime();
			Tally.add();
		});
		ThreadMXBean threads = ManagementFactory.getThreadMXBean();
		long[] ids = threads.getAllThreadIds();

		setTimerSlack("1");
		Run.sleepFor(5_000_000);
		long cpuBefore = cpuTime(threads, ids);
		for (int i = 0; i < count; i++)
			waits[i] = submitAndSleep(pool, tasks[i], gap);
		Tally.await(count);
		run.report("cpu_ns", (double)(cpuTime(threads, ids) - cpuBefore) / count);
		setTimerSlack("0");

		Arrays.setAll(waits, i -> started[i] - waits[i]);
		Arrays.sort(waits);
		run.report("p50_ns", waits[count / 2]);
		run.report("p99_ns", waits[count * 99 / 100]);
	}

	private static long submitAndSleep(Pool pool, Runnable task, long gap) {
		long submitted = System.nanoTime();
		pool.execute(task);
		Run.sleepFor(submitted + gap - System.nanoTime());
		return submitted;
	}

	/** Leaves out the compiler's and the collector's threads, in Java's favour. */
	private static long cpuTime(ThreadMXBean threads, long[] ids) {
		long sum = 0;
		for (long id : ids)
			sum += Math.max(0, threads.getThreadCpuTime(id));
		return sum;
	}

	/** For the calling thread, in nanoseconds. 0 restores the default. */
	private static void setTimerSlack(String slack) {
		Run.unchecked(() -> {
			Path thread = Files.readSymbolicLink(Path.of("/proc/thread-self")).getFileName();
			return Files.writeString(Path.of("/proc", thread.toString(), "timerslack_ns"), slack);
		});
	}
}
