/* For models whose tasks are plain and wait nowhere but in the queue. */
inline drain_entry() {
	give_outcome(entry)
}

inline drain_extensions() {
	skip
}

proctype Submitter(byte me; byte task; byte last_task) {
	REGISTERS;

	do
	:: task <= last_task -> try_execute(task); task++
	:: else -> break
	od
}
