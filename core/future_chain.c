#include "future_chain.h"

enum { LINKS_PER_CLOCK_READ = 256 };

/* Returns it with a reference to its job, or NULL. */
static tpe_future *retain_source(tpe_future *future)
{
	const struct tpe_future_ops *const ops = tpe_future_ops_of(future);

	tpe_job_lock(&future->job);
	tpe_future *const source =
	        ops->source && future->job.phase == TPE_LOOSE ? ops->source(future) : NULL;

	if (source)
		tpe_job_retain(&source->job);
	tpe_job_unlock(&future->job);
	return source;
}

static tpe_future *oldest(const struct tpe_chain *chain)
{
	return chain->count > 0 ? chain->links[chain->count - 1] : chain->last;
}

static void shorten(struct tpe_chain *chain, size_t count)
{
	while (chain->count > count)
		tpe_job_release(&chain->links[--chain->count]->job);
}

static bool has_room(struct tpe_chain *chain)
{
	if (chain->count < chain->capacity)
		return true;

	const size_t capacity = chain->capacity * 2 + 4;
	tpe_future **const links = reallocarray(chain->links, capacity, sizeof(tpe_future *));

	if (links) {
		chain->links = links;
		chain->capacity = capacity;
	}
	return links != NULL;
}

void tpe_chain_trace(struct tpe_chain *chain, tpe_instant deadline)
{
	size_t open = 0;

	/* A link that was cancelled ends before its source, which then matters no more. */
	while (open < chain->count && !tpe_future_has_ended(chain->links[open]))
		open++;
	shorten(chain, open);
	while (tpe_future_ops_of(oldest(chain))->source && has_room(chain)) {
		tpe_future *const source = retain_source(oldest(chain));

		if (!source)
			return;
		chain->links[chain->count++] = source;
		if (chain->count % LINKS_PER_CLOCK_READ == 0 && tpe_passed(deadline))
			return;
	}
}

tpe_future *tpe_chain_front(struct tpe_chain *chain)
{
	while (chain->count > 0 && tpe_future_has_ended(oldest(chain)))
		shorten(chain, chain->count - 1);
	return oldest(chain);
}

void tpe_chain_release(struct tpe_chain *chain)
{
	shorten(chain, 0);
	free(chain->links);
}
