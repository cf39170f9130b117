/*
 * core/seekers.[ch], core/waitlist.[ch] and core/os/parker.c. A section under a seekers' lock is one
 * step, and a wake-up may go to any parked seeker, which covers both orders.
 */
#define ONE_SEARCHING 8
#define all_parked(counts) ((counts) > 0 && (counts) < ONE_SEARCHING)

byte parked_among[THREADS]; /* IDLE_WORKERS, BLOCKED_SUBMITTERS, or 0 once woken */
bool notice[THREADS];

#define woken (parked_among[me] == 0)

inline parker_sleep() {
	d_step { fenced && notice[me]; notice[me] = false }
}

inline start_searching(seekers, thread) {
	parked_among[thread] = 0;
	memory[seekers] = memory[seekers] + ONE_SEARCHING - 1
}

#if THREADS > 4
#error ROUSE_ANY lists four threads
#endif
#define ROUSE(seekers, thread) \
	:: thread < THREADS && parked_among[thread % THREADS] == seekers -> \
		start_searching(seekers, thread % THREADS); notice[thread % THREADS] = true
#define ROUSE_ANY(seekers) ROUSE(seekers, 0) ROUSE(seekers, 1) ROUSE(seekers, 2) ROUSE(seekers, 3)

inline wake_one(seekers) {
	atomic {
		fenced;
		if
		:: all_parked(memory[seekers]) -> if ROUSE_ANY(seekers) fi
		:: else
		fi
	}
}

inline wake_all(seekers) {
	d_step { fenced; do ROUSE_ANY(seekers) :: else -> break od; skip }
}

inline notify(seekers) {
	if
	:: all_parked(load(seekers)) -> wake_one(seekers)
	:: else
	fi
}

inline seekers_park(seekers) {
	d_step {
		fenced;
		parked_among[me] = seekers;
		memory[seekers] = memory[seekers] - (ONE_SEARCHING - 1)
	}
}

inline seekers_unpark(seekers) {
	d_step { fenced; if :: !woken -> start_searching(seekers, me) :: else fi }
}

/* The last thread is the only one that may observe. */
inline wake_observers() {
#ifdef OBSERVED
	if
	:: load(OBSERVERS) > 0 -> d_step { fenced; notice[THREADS - 1] = true }
	:: else
	fi
#else
	skip
#endif
}
