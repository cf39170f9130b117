import java.util.concurrent.Semaphore;

/** A task that holds its worker until the scenario lets it go. */
final class GatedTask implements Runnable, Comparable<GatedTask> {
    /** The letters are the ones in a recording, and in replay.c. */
    enum Fate {
        WAITING('w'), RUNNING('r'), FINISHED('F'), INTERRUPTED('I'), CALLER_RAN('C'),
        DROPPED('D'), REFUSED('X'), HANDED_BACK('B');

        final char letter;

        Fate(char letter) {
            this.letter = letter;
        }
    }

    /** Thrown by a task that takes its worker with it. */
    static final class Death extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    final int id;
    final int priority;
    volatile Fate fate = Fate.WAITING;

    private final Thread submitter = Thread.currentThread();
    private final Semaphore gate = new Semaphore(0);
    private volatile Thread worker;
    private boolean released;
    private boolean fatal;

    GatedTask(int id, int priority) {
        this.id = id;
        this.priority = priority;
    }

    @Override
    public void run() {
        if (Thread.currentThread() == submitter) {
            fate = Fate.CALLER_RAN;
            return;
        }
        worker = Thread.currentThread();
        fate = Fate.RUNNING;
        // Outlasting an interrupt makes STOP last long enough to be recorded.
        gate.acquireUninterruptibly();
        fate = worker.isInterrupted() ? Fate.INTERRUPTED : Fate.FINISHED;
        if (fatal) {
            throw new Death();
        }
    }

    void release(boolean killWorker) {
        fatal = killWorker;
        released = true;
        gate.release();
    }

    boolean holds(Thread thread) {
        return fate == Fate.RUNNING && !released && worker == thread;
    }

    /** Higher priorities first, ties in submission order. */
    @Override
    public int compareTo(GatedTask other) {
        return priority != other.priority ? Integer.compare(other.priority, priority)
                                          : Integer.compare(id, other.id);
    }
}
