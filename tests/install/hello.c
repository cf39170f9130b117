#include <stdio.h>

#include <tpe/tpe.h>

static int echo(void *arg, void **result)
{
	*result = arg;
	return 0;
}

int main(void)
{
	static char greeting[] = "hello";
	tpe_invocation call = {.call = echo, .arg = greeting};
	tpe_pool *pool = NULL;

	if (tpe_pool_create(&pool, NULL, NULL) != 0 ||
	    tpe_invoke_all(pool, &call, 1, TPE_FOREVER) != 0)
		return 1;
	puts(call.result);
	return tpe_pool_destroy(pool) != 0;
}
