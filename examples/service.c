/*
 * An HTTP service whose requests do CPU work on a bounded pool. The event loop never computes or
 * waits: results come back through a completion queue, and a full pool means a 503.
 *
 *     cc service.c $(pkg-config --cflags --libs tpe libevent) -o service
 *     ./service service.conf 8080
 *
 *     GET /primes?below=N   counts the primes below N
 *     GET /metrics          the pool's counters, for Prometheus
 *     SIGHUP                reads the settings file again
 *     SIGTERM, SIGINT       answers every request that has been read, then exits
 *
 * It listens on 127.0.0.1. Port 0 picks a free one.
 */
#include <inttypes.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <tpe/tpe.h>

enum { MAX_BELOW = 100000000, MAX_REQUEST_BYTES = 8192, CLIENT_TIMEOUT_SECONDS = 30 };

/* Only the event loop's thread uses this. */
struct service {
	const char *settings_path;
	tpe_pool *pool;
	tpe_completions *completions;
	struct event_base *loop;
	struct evhttp *http;
	struct evhttp_bound_socket *listener; /* NULL once draining */

	/* A request for work is received, then served or refused, then delivered or abandoned. */
	uint64_t received, served, refused, delivered, abandoned;
};

static bool parse_number(const char *text, unsigned long max, unsigned long *value)
{
	char *end = NULL;

	if (!text || *text < '0' || *text > '9')
		return false;
	*value = strtoul(text, &end, 10);
	return *end == '\0' && *value <= max;
}

/* Runs on a worker. Its argument and result are numbers, so there is nothing to free. */
static int count_primes(void *below, void **result)
{
	uintptr_t count = 0;

	for (unsigned n = 2; n < (uintptr_t)below; n++) {
		unsigned divisor = 2;

		while (divisor * divisor <= n && n % divisor != 0)
			divisor++;
		count += divisor * divisor > n;
	}
	*result = (void *)count;
	return 0;
}

static void exit_if_drained(struct service *service)
{
	if (!service->listener && service->served + service->refused == service->received &&
	    service->delivered + service->abandoned == service->received)
		event_base_loopbreak(service->loop);
}

static void on_delivered(struct evhttp_request *request, void *arg)
{
	struct service *service = arg;

	evhttp_connection_set_closecb(evhttp_request_get_connection(request), NULL, NULL);
	service->delivered++;
	exit_if_drained(service);
}

static void on_abandoned(struct evhttp_connection *connection, void *arg)
{
	struct service *service = arg;

	(void)connection;
	service->abandoned++;
	exit_if_drained(service);
}

static void answer(struct service *service, struct evhttp_request *request, int error, void *count)
{
	struct evbuffer *body = evhttp_request_get_output_buffer(request);

	if (!service->listener)
		evhttp_add_header(evhttp_request_get_output_headers(request), "Connection",
		                  "close");
	if (error) {
		service->refused++;
		evbuffer_add_printf(body, "%s\n", tpe_strerror(error));
	} else {
		service->served++;
		evbuffer_add_printf(body, "%" PRIuPTR "\n", (uintptr_t)count);
	}
	evhttp_send_reply(request, error ? HTTP_SERVUNAVAIL : HTTP_OK, NULL, NULL);
	exit_if_drained(service);
}

static bool parse_below(struct evhttp_request *request, unsigned long *below)
{
	const char *query = evhttp_uri_get_query(evhttp_request_get_evhttp_uri(request));
	struct evkeyvalq parameters;

	if (!query || evhttp_parse_query_str(query, &parameters) != 0)
		return false;
	bool valid = parse_number(evhttp_find_header(&parameters, "below"), MAX_BELOW, below);

	evhttp_clear_headers(&parameters);
	return valid;
}

static void on_primes(struct evhttp_request *request, void *arg)
{
	struct service *service = arg;
	tpe_future *future = NULL;
	unsigned long below = 0;

	if (!parse_below(request, &below)) {
		evhttp_send_error(request, HTTP_BADREQUEST, NULL);
		return;
	}
	service->received++;
	evhttp_request_set_on_complete_cb(request, on_delivered, service);
	evhttp_connection_set_closecb(evhttp_request_get_connection(request), on_abandoned,
	                              service);

	int error = tpe_submit(service->pool, count_primes, (void *)below, &future);

	if (!error)
		error = tpe_completions_watch(service->completions, future, request);
	tpe_future_release(future);
	if (error)
		answer(service, request, error, NULL);
}

/* The descriptor stays readable while results remain, so one batch a turn is enough. */
static void on_completions(evutil_socket_t fd, short what, void *arg)
{
	enum { BATCH = 64 };
	struct service *service = arg;
	tpe_completion ended[BATCH];
	size_t count = tpe_completions_take(service->completions, ended, BATCH);

	(void)fd, (void)what;
	for (size_t i = 0; i < count; i++) {
		void *primes = NULL;
		int error = tpe_future_get(ended[i].future, 0, &primes);

		answer(service, ended[i].tag, error, primes);
		tpe_future_release(ended[i].future);
	}
}

static void on_metrics(struct evhttp_request *request, void *arg)
{
	const struct service *service = arg;
	const tpe_named_pool named = {"primes", service->pool};
	char *text = NULL;

	if (tpe_metrics_text(&named, 1, &text) != 0) {
		evhttp_send_error(request, HTTP_INTERNAL, NULL);
		return;
	}
	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
	                  "text/plain; version=0.0.4");
	evbuffer_add(evhttp_request_get_output_buffer(request), text, strlen(text));
	evhttp_send_reply(request, HTTP_OK, NULL, NULL);
	free(text);
}

/* Creates the pool from the settings file or, if it exists, tunes it. */
static int apply_settings(struct service *service, tpe_error *error)
{
	FILE *file = fopen(service->settings_path, "re");
	tpe_config config = TPE_CONFIG_INIT;
	char *text = NULL;
	size_t size = 0;
	int status = -EINVAL;

	if (!file || getdelim(&text, &size, '\0', file) < 0) {
		snprintf(error->message, sizeof(error->message), "%s",
		         file && feof(file) ? "the file is empty" : strerror(errno));
	} else if (service->pool) {
		status = tpe_pool_tune(service->pool, text, error);
	} else {
		config.settings = text;
		status = tpe_pool_create(&service->pool, &config, error);
	}
	if (file)
		fclose(file);
	free(text);
	return status;
}

static bool load_settings(struct service *service)
{
	tpe_error error;
	char *text = NULL;

	if (apply_settings(service, &error) != 0) {
		printf("cannot apply %s: %s\n", service->settings_path, error.message);
		return false;
	}
	if (tpe_pool_settings(service->pool, &text) == 0)
		printf("settings: %s\n", text);
	free(text);
	return true;
}

static void on_reload(evutil_socket_t signal_number, short what, void *service)
{
	(void)signal_number, (void)what;
	load_settings(service); /* bad settings change nothing */
}

static void on_stop(evutil_socket_t signal_number, short what, void *arg)
{
	struct service *service = arg;

	(void)signal_number, (void)what;
	if (!service->listener)
		return;
	evhttp_del_accept_socket(service->http, service->listener);
	service->listener = NULL;
	tpe_pool_shutdown(service->pool);
	printf("draining %" PRIu64 " requests\n",
	       service->received - service->served - service->refused);
	exit_if_drained(service);
}

static bool listen_on(struct service *service, uint16_t port)
{
	struct sockaddr_in address = {0};
	socklen_t length = sizeof(address);

	evhttp_set_allowed_methods(service->http, EVHTTP_REQ_GET);
	evhttp_set_max_headers_size(service->http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(service->http, MAX_REQUEST_BYTES);
	evhttp_set_timeout(service->http, CLIENT_TIMEOUT_SECONDS);
	evhttp_set_default_content_type(service->http, "text/plain");
	if (evhttp_set_cb(service->http, "/primes", on_primes, service) != 0 ||
	    evhttp_set_cb(service->http, "/metrics", on_metrics, service) != 0)
		return false;
	service->listener = evhttp_bind_socket_with_handle(service->http, "127.0.0.1", port);
	if (!service->listener || getsockname(evhttp_bound_socket_get_fd(service->listener),
	                                      (struct sockaddr *)&address, &length) != 0)
		return false;
	printf("listening on http://127.0.0.1:%d\n", ntohs(address.sin_port));
	return true;
}

static bool serve(struct service *service, uint16_t port)
{
	struct event *events[] = {
	        event_new(service->loop, tpe_completions_fd(service->completions),
	                  EV_READ | EV_PERSIST, on_completions, service),
	        evsignal_new(service->loop, SIGHUP, on_reload, service),
	        evsignal_new(service->loop, SIGTERM, on_stop, service),
	        evsignal_new(service->loop, SIGINT, on_stop, service),
	};
	const size_t count = sizeof(events) / sizeof(events[0]);
	bool ok = true;

	for (size_t i = 0; i < count; i++)
		ok = ok && events[i] && event_add(events[i], NULL) == 0;
	ok = ok && listen_on(service, port) && event_base_dispatch(service->loop) == 0;
	for (size_t i = 0; i < count; i++)
		if (events[i])
			event_free(events[i]);
	return ok;
}

static void print_totals(const struct service *service)
{
	tpe_stats stats = TPE_STATS_INIT;

	tpe_pool_await_termination(service->pool, TPE_FOREVER);
	tpe_pool_stats(service->pool, &stats);
	printf("requests: %" PRIu64 " received, %" PRIu64 " served, %" PRIu64 " refused, %" PRIu64
	       " delivered, %" PRIu64 " abandoned\n",
	       service->received, service->served, service->refused, service->delivered,
	       service->abandoned);
	printf("pool: %" PRIu64 " completed, %" PRIu64 " rejected, %" PRIu64 " dropped\n",
	       stats.completed, stats.rejected, stats.dropped);
}

int main(int argc, char **argv)
{
	unsigned long port = 0;

	if (argc != 3 || !parse_number(argv[2], UINT16_MAX, &port)) {
		fprintf(stderr, "usage: service SETTINGS-FILE PORT\n");
		return 2;
	}
	struct service service = {.settings_path = argv[1]};

	setlinebuf(stdout);
	signal(SIGPIPE, SIG_IGN);
	if (!load_settings(&service))
		return EXIT_FAILURE;
	service.loop = event_base_new();
	service.http = service.loop ? evhttp_new(service.loop) : NULL;
	bool ok = service.http && tpe_completions_create(&service.completions) == 0 &&
	          serve(&service, (uint16_t)port);

	if (ok)
		print_totals(&service);
	else
		perror("service: cannot serve");
	tpe_pool_destroy(service.pool);
	tpe_completions_destroy(service.completions);
	if (service.http)
		evhttp_free(service.http);
	if (service.loop)
		event_base_free(service.loop);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
