import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** The executor that the options pool, queue and policy describe. */
final class Pool implements AutoCloseable {
	final ExecutorService executor;
	private final int workers;
	/** With the block policy, tasks are put straight into the queue, which saves a failed offer. */
	private final BlockingQueue<Runnable> blockingQueue;
	private final Semaphore arrivals = new Semaphore(0);
	private final Semaphore gate = new Semaphore(0);

	Pool(Run run) {
		workers = run.number("workers", 2);
		String policy = run.text("policy", "abort");
		executor = switch (run.text("pool", "executor")) {
		case "executor" -> new ThreadPoolExecutor(workers, workers, 60, TimeUnit.SECONDS,
		                                          queue(run.text("queue", "linked")), handler(policy));
		case "scheduled" -> scheduler(workers);
		case "forkjoin" -> new ForkJoinPool(workers);
		default -> throw new IllegalArgumentException("no such pool");
		};
		if (policy.equals("block"))
			threadPool().prestartAllCoreThreads();
		blockingQueue = policy.equals("block") ? threadPool().getQueue() : null;
	}

	private static BlockingQueue<Runnable> queue(String spec) {
		String[] parts = spec.split(":");
		return switch (parts[0]) {
		case "linked" -> new LinkedBlockingQueue<>();
		case "transfer" -> new LinkedTransferQueue<>();
		case "bounded" -> new ArrayBlockingQueue<>(Integer.parseInt(parts[1]));
		case "synchronous" -> new SynchronousQueue<>();
		case "priority" -> new PriorityBlockingQueue<>();
		default -> throw new IllegalArgumentException("no queue " + spec);
		};
	}

	/** Discarded tasks count themselves, as libtpe's do in their drop function. */
	private static RejectedExecutionHandler handler(String policy) {
		return switch (policy) {
		case "abort", "block" -> new ThreadPoolExecutor.AbortPolicy();
		case "caller-runs" -> new ThreadPoolExecutor.CallerRunsPolicy();
		case "discard" -> counting(new ThreadPoolExecutor.DiscardPolicy());
		case "discard-oldest" -> counting(new ThreadPoolExecutor.DiscardOldestPolicy());
		default -> throw new IllegalArgumentException("no policy " + policy);
		};
	}

	private static RejectedExecutionHandler counting(RejectedExecutionHandler discard) {
		return (task, pool) -> {
			discard.rejectedExecution(task, pool);
			Tally.add();
		};
	}

	private static ExecutorService scheduler(int workers) {
		ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(workers);
		scheduler.setRemoveOnCancelPolicy(true);
		return scheduler;
	}

	ThreadPoolExecutor threadPool() {
		return (ThreadPoolExecutor)executor;
	}

	void execute(Runnable task) {
		if (blockingQueue == null) {
			executor.execute(task);
			return;
		}
		try {
			blockingQueue.put(task);
		} catch (InterruptedException error) {
			throw new IllegalStateException(error);
		}
	}

	/** Blocks every worker in a task, which also proves that the pool has that many. */
	void holdWorkers() {
		for (int i = 0; i < workers; i++) {
			execute(() -> {
				arrivals.release();
				gate.acquireUninterruptibly();
				Tally.add();
			});
			arrivals.acquireUninterruptibly();
		}
	}

	void openGate() {
		gate.release(workers);
	}

	/** Lets the workers go, and waits for them and for a backlog of tasks that count themselves. */
	void releaseWorkers(int backlog) {
		openGate();
		Tally.await(workers + backlog);
	}

	@Override
	public void close() {
		executor.shutdown();
		Run.require(Run.unchecked(() -> executor.awaitTermination(1, TimeUnit.MINUTES)),
		            "the pool did not terminate");
	}
}
