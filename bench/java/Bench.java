import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

/**
 * The JDK's side of the benchmark. Each line of input is a workload and its options, as the native
 * programs take them, and gets one line of metrics. Between lines no pool exists.
 */
final class Bench {
	public static void main(String[] arguments) throws IOException {
		BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
		Thread.setDefaultUncaughtExceptionHandler((thread, error) -> {
			System.err.println(error);
			Runtime.getRuntime().halt(1);
		});
		for (String line = input.readLine(); line != null; line = input.readLine()) {
			String[] words = line.trim().split(" +");
			System.out.println(words[0].equals("version") ? System.getProperty("java.version")
			                                              : run(new Run(words)));
		}
	}

	private static String run(Run run) {
		switch (run.workload) {
		case "lifecycle" -> Chores.lifecycle(run);
		case "shutdown-now" -> Chores.onHeldPool(run, Chores::shutdownNow);
		case "remove-each" -> Chores.onHeldPool(run, Chores::removeEach);
		case "remove-last" -> Chores.onHeldPool(run, Chores::removeLast);
		case "cancel" -> Chores.onHeldPool(run, Chores::cancelFutures);
		default -> runOnStartedPool(run);
		}
		Tally.await(0);
		return run.finish();
	}

	private static void runOnStartedPool(Run run) {
		try (Pool pool = new Pool(run)) {
			pool.holdWorkers();
			pool.releaseWorkers(0);
			switch (run.workload) {
			case "empty" -> Workloads.copies(pool, run, Workloads.EMPTY);
			case "busy" -> Workloads.busy(pool, run);
			case "sleeping" -> Workloads.sleeping(pool, run);
			case "priority" -> Workloads.priority(pool, run);
			case "tree" -> Workloads.tree(pool, run);
			case "futures" -> Workloads.futures(pool, run);
			case "round-trip" -> Workloads.roundTrip(pool, run);
			case "sparse" -> Workloads.sparse(pool, run);
			case "timers" -> Chores.timers(pool, run);
			case "reject" -> Chores.reject(pool, run);
			default -> throw new IllegalArgumentException("no workload " + run.workload);
			}
		}
	}
}
