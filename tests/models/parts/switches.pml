/* The switches that break a model, and how a fault is reported. */
#define SWITCHES(each) \
	each(no_buffering) each(size_without_lock) each(poll_without_fence) \
	each(free_without_fence) each(no_look_after_parking) each(no_passing_on) \
	each(retire_without_size) each(no_recheck) each(no_take_back) \
	each(shutdown_wakes_nobody) each(terminate_despite_holds) \
	each(leave_without_terminating) each(retire_without_repaying) each(lend_while_busy) \
	each(stop_abandons_hand_offs) each(run_dead_entries) each(dead_entry_frees_place) \
	each(cancel_without_hold) each(take_back_by_address) each(strand_without_hold) \
	each(join_after_stop) each(one_survey) each(no_turns) each(no_looking) \
	each(no_hold_count) each(idle_wakes_nobody) each(no_look_for_room) \
	each(no_passing_on_room) each(count_after_check) each(any_worker_is_all) \
	each(keys_before_queue)

/* They come from the environment, so that one verifier serves every variant. */
#define DECLARE_SWITCH(name) local bit name;
#define READ_SWITCH(name) c_code { now.name = getenv(#name) != NULL; };
SWITCHES(DECLARE_SWITCH)

/* Ends the search with the name of the fault. */
#define forbid(fault, condition) if :: (condition) -> c_code { uerror(#fault); } :: else fi
