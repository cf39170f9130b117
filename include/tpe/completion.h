/* Results for event loops. */
#ifndef TPE_COMPLETION_H
#define TPE_COMPLETION_H

#include <tpe/base.h>

/**
 * tpe_completions_create - bring ended futures to an event loop
 *
 * tpe_completions_watch() puts the future on the completion queue when it ends, in any way. The
 * queue keeps a handle of its own, so the caller may release its one at once.
 *
 * The descriptor from tpe_completions_fd() is readable while the queue is not empty, and is written
 * once however many results gather. Do not read or close it. tpe_completions_take() never blocks:
 * it moves up to `capacity` entries out, oldest first, and returns how many. The caller releases
 * each future. With edge-triggered epoll, take until it returns less than `capacity`.
 *
 * tpe_completions_destroy() closes the descriptor and releases the futures that were not taken, now
 * or when they end. NULL is a no-op.
 *
 * # Return value
 *
 * tpe_completions_create() and tpe_completions_watch() return 0 or an error such as -ENOMEM or
 * -EMFILE.
 */
typedef struct tpe_completion {
	tpe_future *future;
	void *tag;
} tpe_completion;
TPE_API int tpe_completions_create(tpe_completions **out);
TPE_API int tpe_completions_watch(tpe_completions *queue, tpe_future *future, void *tag);
TPE_API int tpe_completions_fd(const tpe_completions *queue);
TPE_API size_t tpe_completions_take(tpe_completions *queue, tpe_completion *out, size_t capacity);
TPE_API void tpe_completions_destroy(tpe_completions *queue);

#endif
