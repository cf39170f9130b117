/*
 * The atomics of include/internal/atomic.h. A store waits in its thread's buffer, where only that
 * thread's loads see it. A read-modify-write, and so every lock, first waits for the buffer to empty.
 */
#define BUFFER_DEPTH 2

/* The shared words. 0 marks an unused entry of a buffer. */
#define CONTROL 1
#define HOLDS 2
#define OBSERVERS 3
#define TAIL_LOCK 4
#define PUBLISHED 5
#define PLACES_TAKEN 6
#define PLACES_FREED 7
#define IDLE_WORKERS 8
#define BLOCKED_SUBMITTERS 9
#define ACTIVITY(worker) (10 + (worker))

typedef Buffer {
	byte word[BUFFER_DEPTH]; /* oldest first */
	byte value[BUFFER_DEPTH]
}

byte memory[ACTIVITY(WORKERS)];
Buffer buffer[THREADS];

#define buffered(i, at, otherwise) (buffer[me].word[i] == (at) -> buffer[me].value[i] : otherwise)
#define load(at) buffered(1, at, buffered(0, at, memory[at]))
#define fenced (buffer[me].word[0] == 0)

/* A macro, because an inline cannot take a conditional expression. */
#define store(at, new_value) \
	d_step { \
		buffer[me].word[1] == 0; \
		if \
		:: no_buffering -> memory[at] = new_value \
		:: !no_buffering && fenced -> buffer[me].value[0] = new_value; buffer[me].word[0] = at \
		:: else -> buffer[me].value[1] = new_value; buffer[me].word[1] = at \
		fi \
	}

inline add(at, amount) {
	d_step { fenced; memory[at] = memory[at] + (amount) }
}

inline lock(held) {
	d_step { fenced && !held; held = true }
}

inline unlock(held) {
	d_step { fenced; held = false }
}

/* Moves one thread's stores to memory, each at any time. */
proctype Buffering(byte me) {
	do
	:: d_step {
		!fenced;
		memory[buffer[me].word[0]] = buffer[me].value[0];
		buffer[me].word[0] = buffer[me].word[1];
		buffer[me].value[0] = buffer[me].value[1];
		buffer[me].word[1] = 0;
		buffer[me].value[1] = 0
	}
	od
}
