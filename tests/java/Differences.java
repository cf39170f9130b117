import java.util.Comparator;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.PriorityBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;

/**
 * Every place where a recording departs from the plain JDK, because libtpe does so on purpose.
 * docs/java.md gives the reasons.
 */
final class Differences {
    private Differences() {}

    /** After shutdown every policy refuses. Three of the JDK's lose the task silently. */
    static RejectedExecutionHandler refusingAfterShutdown(RejectedExecutionHandler policy) {
        return (task, pool) -> {
            if (pool.isShutdown()) {
                throw new RejectedExecutionException();
            }
            policy.rejectedExecution(task, pool);
        };
    }

    static final class DiscardOldest extends ThreadPoolExecutor.DiscardOldestPolicy {
        @Override
        public void rejectedExecution(Runnable task, ThreadPoolExecutor pool) {
            BlockingQueue<Runnable> queue = pool.getQueue();
            if (queue.isEmpty()) {
                // The newcomer is dropped. The JDK would recurse until its stack overflows.
                return;
            }
            if (!(queue instanceof PriorityBlockingQueue)) {
                super.rejectedExecution(task, pool);
                return;
            }
            // The oldest of the least urgent goes. The JDK would drop the head: the most urgent.
            GatedTask victim = queue.stream()
                    .map(GatedTask.class::cast)
                    .min(Comparator.<GatedTask>comparingInt(t -> t.priority)
                            .thenComparingInt(t -> t.id))
                    .orElseThrow();
            if (victim.priority <= ((GatedTask) task).priority) {
                queue.remove(victim);
                pool.execute(task);
            }
        }
    }

    /** The JDK's priority queue has no capacity. One thread submits, so this needs no lock. */
    static final class BoundedPriorityQueue extends PriorityBlockingQueue<Runnable> {
        private static final long serialVersionUID = 1;
        private final int capacity;

        BoundedPriorityQueue(int capacity) {
            this.capacity = capacity;
        }

        @Override
        public boolean offer(Runnable task) {
            return size() < capacity && super.offer(task);
        }
    }

    /** Both sizes change in one call. The JDK takes two, in an order that keeps core <= max. */
    static void resize(ThreadPoolExecutor pool, int core, int max) {
        if (core > pool.getMaximumPoolSize()) {
            pool.setMaximumPoolSize(max);
            pool.setCorePoolSize(core);
        } else {
            pool.setCorePoolSize(core);
            pool.setMaximumPoolSize(max);
        }
    }
}
