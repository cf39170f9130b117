/*
 * A program built with ThreadSanitizer cannot see this library's atomics, so the library tells it
 * of each hand-over. In any other program the weak symbols are NULL.
 */
#ifndef TPE_SANITIZER_H
#define TPE_SANITIZER_H

#include <internal/atomic.h>

struct tpe_queue;

#ifdef TPE_THREAD_SANITIZER
/* Our own instrumented build must be judged by its atomics alone. */
#define tpe_sanitizer_release(address) ((void)(address))
#define tpe_sanitizer_acquire(address) ((void)(address))
#define tpe_sanitizer_watch_queue(queue, instrumented) ((void)(queue), (void)(instrumented))
#else
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void __tsan_release(const void *address) __attribute__((weak));
void __tsan_acquire(const void *address) __attribute__((weak));
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#define tpe_sanitizer_release(address)                                                             \
	(unlikely(__tsan_release) ? __tsan_release(address) : (void)0)
#define tpe_sanitizer_acquire(address)                                                             \
	(unlikely(__tsan_acquire) ? __tsan_acquire(address) : (void)0)

/* Under ThreadSanitizer, routes the queue's entries through ones that report to it. */
void tpe_sanitizer_watch_queue(struct tpe_queue *queue, bool instrumented);
#endif

#endif
