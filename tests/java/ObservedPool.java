import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.AbstractQueuedSynchronizer;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/** A real ThreadPoolExecutor, with the means to tell when it is at rest and what it holds then. */
final class ObservedPool {
    private static final long PATIENCE = TimeUnit.SECONDS.toNanos(30);
    private static final long POLL_INTERVAL = TimeUnit.MICROSECONDS.toNanos(50);

    final ThreadPoolExecutor executor;
    final List<GatedTask> tasks = new ArrayList<>();

    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private boolean stopped;

    ObservedPool(int core, int max, int keepAliveSeconds, BlockingQueue<Runnable> queue,
                 RejectedExecutionHandler policy) {
        executor = new ThreadPoolExecutor(core, max, keepAliveSeconds, TimeUnit.SECONDS, queue,
                this::newThread, noticingDrops(policy));
    }

    private Thread newThread(Runnable worker) {
        Thread thread = new Thread(worker);
        thread.setDaemon(true);
        thread.setUncaughtExceptionHandler((dying, error) -> {
            if (!(error instanceof GatedTask.Death)) {
                error.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
        threads.add(thread);
        return thread;
    }

    /** The JDK tells nobody of a drop. No worker is free here, so what went missing was dropped. */
    private static RejectedExecutionHandler noticingDrops(RejectedExecutionHandler policy) {
        return (newcomer, pool) -> {
            List<Runnable> missing = new ArrayList<>(pool.getQueue());
            missing.add(newcomer);
            policy.rejectedExecution(newcomer, pool);
            missing.removeAll(pool.getQueue());
            missing.stream()
                    .map(GatedTask.class::cast)
                    .filter(task -> task.fate == GatedTask.Fate.WAITING)
                    .forEach(task -> task.fate = GatedTask.Fate.DROPPED);
        };
    }

    List<Runnable> shutdownNow() {
        stopped = true;
        return executor.shutdownNow();
    }

    List<GatedTask> tasksThatAre(GatedTask.Fate fate) {
        return tasks.stream().filter(task -> task.fate == fate).toList();
    }

    /** The public methods do not tell STOP from SHUTDOWN. */
    String state() {
        if (executor.isTerminated()) {
            return "terminated";
        }
        if (!executor.isShutdown()) {
            return "running";
        }
        return stopped ? "stop" : "shutdown";
    }

    /** Waits for the pool to come to rest, and describes it as replay.c does. */
    String observe() {
        for (long start = System.nanoTime(); !atRest(); LockSupport.parkNanos(POLL_INTERVAL)) {
            if (System.nanoTime() - start > PATIENCE) {
                throw new IllegalStateException("never came to rest: " + executor);
            }
        }
        return "%s %d %d %d %d %d [%s]".formatted(state(), executor.getPoolSize(),
                executor.getActiveCount(), executor.getLargestPoolSize(),
                executor.getQueue().size(), executor.getCompletedTaskCount(),
                tasks.stream().map(task -> "" + task.fate.letter).collect(Collectors.joining()));
    }

    /** Each live thread is at a shut gate or waits for work, and no task is on its way to one. */
    private boolean atRest() {
        int created = threads.size();
        List<Thread> free = threads.stream()
                .filter(thread -> thread.getState() != Thread.State.TERMINATED)
                .filter(thread -> tasks.stream().noneMatch(task -> task.holds(thread)))
                .toList();
        if (!free.stream().allMatch(ObservedPool::waitsForWork)) {
            return false;
        }
        // A thread that was handed a task still looks parked until it is scheduled.
        int waiting = tasksThatAre(GatedTask.Fate.WAITING).size();
        return waiting == executor.getQueue().size() && (waiting == 0 || free.isEmpty())
                && created == threads.size();
    }

    /** Parked with no interrupt to act on, and not merely for a lock or a gate. */
    private static boolean waitsForWork(Thread thread) {
        if (thread.isInterrupted()) {
            return false;
        }
        Thread.State state = thread.getState();
        Object blocker = LockSupport.getBlocker(thread);
        return (state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING)
                && blocker != null && !(blocker instanceof AbstractQueuedSynchronizer);
    }
}
