import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;

/** Counts finished work, each thread on a cache line of its own. The twin of harness/tally.cpp. */
final class Tally {
	/** The one element of a padded array that is used. */
	static final int MIDDLE = 16;

	private static final Map<Thread, AtomicLongArray> counters = new HashMap<>();
	private static final ThreadLocal<AtomicLongArray> mine = ThreadLocal.withInitial(Tally::claim);
	private static long doneByEndedThreads;
	private static long expected;

	static AtomicLongArray padded() {
		return new AtomicLongArray(2 * MIDDLE);
	}

	static void add() {
		AtomicLongArray counter = mine.get();
		counter.setRelease(MIDDLE, counter.getPlain(MIDDLE) + 1);
	}

	static void await(long more) {
		expected += more;
		while (total() < expected)
			Run.sleepFor(100_000);
		Run.require(total() == expected, "more work was done than was submitted");
	}

	private static synchronized AtomicLongArray claim() {
		return counters.computeIfAbsent(Thread.currentThread(), thread -> padded());
	}

	private static synchronized long total() {
		long doneByLiveThreads = 0;
		for (var entries = counters.entrySet().iterator(); entries.hasNext();) {
			var entry = entries.next();
			if (entry.getKey().isAlive()) {
				doneByLiveThreads += entry.getValue().get(MIDDLE);
			} else {
				doneByEndedThreads += entry.getValue().get(MIDDLE);
				entries.remove();
			}
		}
		return doneByEndedThreads + doneByLiveThreads;
	}
}
