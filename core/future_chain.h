/* The futures that a continuation follows, as a thread that waits for it knows them. */
#ifndef TPE_FUTURE_CHAIN_H
#define TPE_FUTURE_CHAIN_H

#include "future.h"

/* A wait follows no further chain of its set once it has this many links: they may be shared. */
enum { TPE_MOST_LINKS_FOLLOWED = 1 << 20 };

struct tpe_chain {
	tpe_future *last;   /* the one that is waited for; may be any future */
	tpe_future **links; /* nearest to it first, with a reference to each job */
	size_t count, capacity;
};

/* Brings the links up to date, as far as memory and the deadline allow. Takes linear time. */
void tpe_chain_trace(struct tpe_chain *chain, tpe_instant deadline);
/* The oldest link that has not ended, or else `last`. */
tpe_future *tpe_chain_front(struct tpe_chain *chain);
void tpe_chain_release(struct tpe_chain *chain);

#endif
