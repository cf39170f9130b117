import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntToLongFunction;

/** One request: its options, its sizing and its metrics. The twin of harness/harness.cpp. */
final class Run {
	final String workload;
	private final Map<String, String> options = new HashMap<>();
	private final Set<String> read = new HashSet<>(List.of("seconds"));
	private final StringBuilder metrics = new StringBuilder();

	Run(String[] words) {
		workload = words[0];
		for (int i = 1; i < words.length; i++) {
			String[] pair = words[i].split("=", 2);
			options.put(pair[0], pair[1]);
		}
	}

	String text(String key, String fallback) {
		read.add(key);
		return options.getOrDefault(key, fallback);
	}

	int number(String key, int fallback) {
		return Integer.parseInt(text(key, Integer.toString(fallback)));
	}

	long runTime() {
		return (long)(Double.parseDouble(text("seconds", "1")) * 1e9);
	}

	void report(String metric, double value) {
		metrics.append(metric).append('=').append(value).append(' ');
	}

	String finish() {
		require(read.containsAll(options.keySet()), "an option was not used");
		return metrics.toString();
	}

	/** A trial handles so many items, and returns how long that took. */
	void measure(IntToLongFunction trial) {
		int count = number("count", 0);
		report("ns", count != 0 ? repeatFixed(trial, count) : growToFill(trial));
	}

	private double repeatFixed(IntToLongFunction trial, int count) {
		double elapsed = 0;
		double items = 0;
		trial.applyAsLong(count / 10 + 1);
		System.gc();
		long end = System.nanoTime() + runTime() * 3 / 4;
		do {
			elapsed += trial.applyAsLong(count);
			items += count;
		} while (System.nanoTime() < end);
		return elapsed / items;
	}

	private double growToFill(IntToLongFunction trial) {
		final double mostGrowth = 12;
		boolean wellSized = false;
		for (int count = 1;;) {
			if (wellSized)
				System.gc();
			double elapsed = trial.applyAsLong(count);
			double growth = runTime() / elapsed;
			if (wellSized && growth < 3)
				return elapsed / count;
			wellSized = growth < mostGrowth;
			count = 1 + (int)(count * (wellSized ? growth : 4));
		}
	}

	static long timed(Runnable action) {
		long start = System.nanoTime();
		action.run();
		return System.nanoTime() - start;
	}

	static void sleepFor(long nanoseconds) {
		long end = System.nanoTime() + nanoseconds;
		for (long left = nanoseconds; left > 0; left = end - System.nanoTime())
			LockSupport.parkNanos(left);
	}

	static int scatter(int index) {
		return (index * (int)2654435761L) & 0x7fffffff;
	}

	static void require(boolean condition, String otherwise) {
		if (!condition)
			throw new IllegalStateException(otherwise);
	}

	/** Any exception fails the run, so none needs to be declared. */
	static <T> T unchecked(Callable<T> call) {
		try {
			return call.call();
		} catch (Exception error) {
			throw new IllegalStateException(error);
		}
	}
}
