/*
 * queues/fifo.c and core/room.h. An offer ends with two buffered stores, so its thread's next loads
 * may overtake it. Consumers' sections are one step each.
 */
byte slot[QUEUE_SLOTS]; /* oldest first */
byte queued;

inline queue_offer(offered) {
	d_step {
		fenced && !memory[TAIL_LOCK];
		memory[TAIL_LOCK] = true;
		slot[queued] = offered;
		queued++
	}
	store(PUBLISHED, memory[PUBLISHED] + 1);
	store(TAIL_LOCK, false)
}

/* Slots are freed at once, so this counts the entries that have gone instead. */
byte departed;

#define visible (load(PUBLISHED) - departed)

inline queue_take(position) {
	i = position;
	entry = slot[i];
	queued--;
	departed++;
	do
	:: i < queued -> slot[i] = slot[i + 1]; i++
	:: else -> break
	od;
	slot[i] = 0;
	i = 0
}

/* Sets `entry`, to 0 if there is none. */
inline queue_poll() {
	d_step {
		fenced || poll_without_fence;
		if
		:: visible > 0 -> queue_take(0)
		:: else -> entry = 0
		fi
	}
}

/* The two outcomes of tpe_fifo_size(), as guards. */
#define size_is(comparison) \
	(size_without_lock -> visible comparison : fenced && !memory[TAIL_LOCK] && queued comparison)
#define queue_is_empty size_is(== 0)
#define queue_has_entries size_is(> 0)

/* Sets `entry` like a poll. The condition looks at slot[i]. */
inline queue_remove(matches) {
	d_step {
		fenced && !memory[TAIL_LOCK];
		do
		:: i < queued && matches -> queue_take(i); break
		:: i == queued -> entry = 0; break
		:: else -> i++
		od;
		i = 0
	}
}

#ifdef CAPACITY
#define HAND_OFF (CAPACITY == 0)
#define vacant (CAPACITY + load(PLACES_FREED) - load(PLACES_TAKEN))
#define has_backlog (!HAND_OFF || vacant < 0)

/* Sets `ok`. A failure is no fence. */
inline room_take() {
	if
	:: d_step { vacant > 0 && fenced; memory[PLACES_TAKEN]++; ok = true }
	:: d_step { vacant <= 0; ok = false }
	fi
}

inline room_overdraw() {
	add(PLACES_TAKEN, 1)
}

inline room_free() {
	if
	:: free_without_fence -> store(PLACES_FREED, load(PLACES_FREED) + 1)
	:: else -> add(PLACES_FREED, 1)
	fi;
	notify(BLOCKED_SUBMITTERS)
}
#else
#define HAND_OFF 0
#define has_backlog true
#define room_take() ok = true
#define room_overdraw() skip
#define room_free() skip
#endif

/* For a model's first state. */
inline start_queued(task) {
	slot[queued] = task;
	queued++;
	memory[PUBLISHED]++;
	memory[PLACES_TAKEN]++;
	answer[task] = ADMITTED
}
