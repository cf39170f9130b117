/* Seeded pseudo-random numbers: a Weyl sequence through a multiply-and-shift mixer. */
#ifndef TOOLS_RANDOM_H
#define TOOLS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PICK(random, array) ((array)[random_below(random, LENGTH(array))])

struct random {
	uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
	uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);

	for (int pass = 0; pass < 2; pass++)
		bits = (bits ^ (bits >> 32)) * UINT64_C(0xd6e8feb86659fd93);
	return bits ^ (bits >> 32);
}

static inline int random_below(struct random *random, int limit)
{
	return (int)(random_next(random) % (uint64_t)limit);
}

static inline bool one_in(struct random *random, int odds)
{
	return random_below(random, odds) == 0;
}

#endif
