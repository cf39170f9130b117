import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.IntFunction;
import java.util.stream.Collectors;

/**
 * Drives a ThreadPoolExecutor through random scenarios and prints what it did, for replay.c.
 * A seed always gives the same text, and 20 seeds in a row cover each queue with each policy.
 *
 * <p>Usage: java Recorder FIRST_SEED COUNT
 */
final class Recorder {
    private record Queue(String spec, IntFunction<BlockingQueue<Runnable>> ofCapacity) {}

    private record Policy(String spec, RejectedExecutionHandler handler) {}

    private static final List<Queue> QUEUES = List.of(
            new Queue("unbounded", capacity -> new LinkedBlockingQueue<>()),
            new Queue("bounded:%d", ArrayBlockingQueue::new),
            new Queue("synchronous", capacity -> new SynchronousQueue<>()),
            new Queue("priority", capacity -> new PriorityBlockingQueue<>()),
            new Queue("priority:capacity=%d", Differences.BoundedPriorityQueue::new));
    private static final List<Policy> POLICIES = List.of(
            new Policy("abort", new ThreadPoolExecutor.AbortPolicy()),
            new Policy("caller-runs", new ThreadPoolExecutor.CallerRunsPolicy()),
            new Policy("discard", new ThreadPoolExecutor.DiscardPolicy()),
            new Policy("discard-oldest", new Differences.DiscardOldest()));
    private static final int[] PRIORITIES = {Integer.MIN_VALUE, -1, 0, 0, 1, Integer.MAX_VALUE};
    private static final int STEPS_RUNNING = 40;
    private static final int STEPS_SHUT_DOWN = 6;
    /** A keep-alive is either this or 0, so that no outcome depends on the clock. */
    private static final int NEVER_SECONDS = 3600;

    private final StringBuilder text = new StringBuilder();
    private final SplittableRandom random;
    private final ObservedPool pool;
    private final ThreadPoolExecutor executor;

    private Recorder(int seed) {
        random = new SplittableRandom(seed);
        Queue queue = QUEUES.get(seed % QUEUES.size());
        Policy policy = POLICIES.get(seed / QUEUES.size() % POLICIES.size());
        int capacity = random.nextInt(1, 5);
        int core = random.nextInt(4);
        int max = randomMax(core);
        int keepAlive = random.nextInt(3) == 0 ? 0 : NEVER_SECONDS;
        pool = new ObservedPool(core, max, keepAlive, queue.ofCapacity.apply(capacity),
                Differences.refusingAfterShutdown(policy.handler));
        executor = pool.executor;
        text.append("# seed %d\npool core=%d max=%d keep-alive=%ds queue=%s policy=%s\n".formatted(
                seed, core, max, keepAlive, queue.spec.formatted(capacity), policy.spec));
    }

    public static void main(String[] args) {
        int first = Integer.parseInt(args[0]);
        int count = Integer.parseInt(args[1]);
        System.out.println(
                "# step -> result state threads active largest queued completed [fates]");
        for (int seed = first; seed < first + count; seed++) {
            System.out.print(new Recorder(seed).play());
        }
    }

    private String play() {
        for (int i = 0; i < STEPS_RUNNING; i++) {
            randomStep();
        }
        shutDown();
        for (int i = 0; i < STEPS_SHUT_DOWN; i++) {
            if (random.nextInt(8) == 0) {
                shutDown();
            } else {
                randomStep();
            }
        }
        while (!executor.isTerminated()) {
            endOne(false);
        }
        return text.append("destroy\n").toString();
    }

    private void randomStep() {
        int dice = random.nextInt(100);
        boolean busy = executor.getActiveCount() > 0;
        if (dice < 25 && busy) {
            endOne(dice < 3);
        } else if (dice >= 95) {
            prestart();
        } else if (dice >= 85) {
            resize();
        } else if (dice >= 78 && !pool.tasks.isEmpty()) {
            remove();
        } else {
            execute();
        }
    }

    private void execute() {
        GatedTask task = new GatedTask(pool.tasks.size(),
                PRIORITIES[random.nextInt(PRIORITIES.length)]);
        String result = "ok";
        pool.tasks.add(task);
        try {
            executor.execute(task);
        } catch (RejectedExecutionException refusal) {
            task.fate = GatedTask.Fate.REFUSED;
            result = executor.isShutdown() ? "ESHUTDOWN" : "EAGAIN";
        }
        write("execute " + task.id + " " + task.priority, result);
    }

    private void endOne(boolean killWorker) {
        GatedTask task = anyOf(pool.tasksThatAre(GatedTask.Fate.RUNNING));
        task.release(killWorker);
        write((killWorker ? "die " : "finish ") + task.id, "ok");
    }

    private void remove() {
        List<GatedTask> queued = pool.tasksThatAre(GatedTask.Fate.WAITING);
        GatedTask task = anyOf(queued.isEmpty() || random.nextInt(4) == 0 ? pool.tasks : queued);
        boolean removed = executor.remove(task);
        if (removed) {
            task.fate = GatedTask.Fate.HANDED_BACK;
        }
        write("remove " + task.id, removed ? "ok" : "ENOENT");
    }

    private void resize() {
        int core = random.nextInt(5);
        int max = randomMax(core);
        Differences.resize(executor, core, max);
        write("resize " + core + " " + max, "ok");
    }

    private void prestart() {
        int atMost = random.nextInt(1, 4);
        int started = 0;
        while (started < atMost && executor.prestartCoreThread()) {
            started++;
        }
        write("prestart " + atMost, Integer.toString(started));
    }

    private void shutDown() {
        if (random.nextInt(3) > 0) {
            executor.shutdown();
            write("shutdown", "ok");
            return;
        }
        List<GatedTask> drained = pool.shutdownNow().stream().map(GatedTask.class::cast).toList();
        drained.forEach(task -> task.fate = GatedTask.Fate.HANDED_BACK);
        write("shutdown-now", drained.size()
                + drained.stream().map(task -> "," + task.id).collect(Collectors.joining()));
    }

    private void write(String step, String result) {
        text.append(step + " -> " + result + " " + pool.observe() + "\n");
    }

    private int randomMax(int core) {
        return Math.max(1, core + random.nextInt(3));
    }

    private GatedTask anyOf(List<GatedTask> tasks) {
        return tasks.get(random.nextInt(tasks.size()));
    }
}
