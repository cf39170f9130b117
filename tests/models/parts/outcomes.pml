/* What became of each task. */
mtype = { ADMITTED, SATURATED, SHUT_DOWN, DEADLOCKED };

/* Tasks are numbered from 1. */
mtype answer[TASKS + 1];
bool finished[TASKS + 1];

inline give_outcome(task) {
	atomic {
		forbid(second_outcome, finished[task]);
		forbid(outcome_after_termination, state_of(memory[CONTROL]) == TIDYING);
		finished[task] = true
	}
}

/* For when no thread can move. */
inline check_outcomes() {
	for (i : 1 .. TASKS) {
		forbid(refused_task_had_outcome, finished[i] && answer[i] != ADMITTED && answer[i] != 0);
		forbid(submitter_stuck, answer[i] == 0)
	}
	for (i : 1 .. TASKS) {
		forbid(task_stranded, !finished[i] && answer[i] == ADMITTED)
	}
	forbid(no_termination, state_of(memory[CONTROL]) == SHUTDOWN || state_of(memory[CONTROL]) == STOP)
}
