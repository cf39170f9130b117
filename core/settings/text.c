/* A pool's settings, read from text and printed as text. */
#include "../text.h"
#include "../error.h"
#include "../pool.h"
#include "options.h"
#include "values.h"

#include <inttypes.h>

int tpe_settings_read(tpe_options *options, tpe_config *config)
{
	tpe_options_get_size(options, "core", 0, TPE_MAX_WORKERS, &config->core_threads);
	tpe_options_get_size(options, "max", 1, TPE_MAX_WORKERS, &config->max_threads);
	tpe_options_get_duration(options, "keep-alive", &config->keep_alive);
	tpe_options_get_bool(options, "core-timeout", &config->core_timeout);
	tpe_options_get_bool(options, "eager", &config->eager);
	tpe_options_get_duration(options, "spin", &config->spin);
	tpe_options_get_bool(options, "keep-timers", &config->keep_timers);
	tpe_options_get_bool(options, "histograms", &config->histograms);
	if (tpe_options_get_string(options, "queue", &config->queue))
		config->queue_ops = NULL;
	if (tpe_options_get_string(options, "policy", &config->policy))
		config->policy_ops = NULL;
	if (tpe_options_get_string(options, "factory", &config->factory))
		config->factory_ops = NULL;
	return tpe_options_check(options);
}

static const char *truth(bool value)
{
	return value ? "true" : "false";
}

static void print_spec(FILE *stream, const char *key, const struct tpe_module *module)
{
	if (!module->spec)
		return;
	fprintf(stream, " %s=", key);
	/* Quotes at the start would be read as the setting's own. */
	if (module->spec[0] == '"')
		tpe_print_quoted(stream, module->spec);
	else
		fputs(module->spec, stream);
}

int tpe_pool_settings(tpe_pool *pool, char **text)
{
	struct tpe_text buffer;
	const int status = tpe_text_start(&buffer, tpe_pool_check(pool), text);

	if (status != 0)
		return status;
	pthread_mutex_lock(&pool->lock);
	const tpe_config *const config = &pool->config;
	FILE *const stream = buffer.stream;

	fprintf(stream, "core=%d max=%" PRIu32 " keep-alive=", pool->core_threads,
	        pool->max_workers);
	tpe_print_duration(stream, config->keep_alive);
	fprintf(stream, " core-timeout=%s eager=%s spin=", truth(config->core_timeout),
	        truth(config->eager));
	tpe_print_duration(stream, config->spin);
	fprintf(stream, " keep-timers=%s histograms=%s", truth(config->keep_timers),
	        truth(config->histograms));
	print_spec(stream, "queue", &pool->queue.module);
	if (pool->policy)
		print_spec(stream, "policy", &pool->policy->module);
	print_spec(stream, "factory", &pool->factory->module);
	pthread_mutex_unlock(&pool->lock);
	return tpe_text_finish(&buffer, text);
}
