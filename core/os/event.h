/* A descriptor that is readable while it is set. Used under locks, so none of this is cancellable.
 */
#ifndef TPE_OS_EVENT_H
#define TPE_OS_EVENT_H

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the descriptor or a negative errno value. */
static inline int tpe_event_open(void)
{
	const int fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

static inline void tpe_event_set(int fd)
{
	const eventfd_t one = 1;

	syscall(SYS_write, fd, &one, sizeof(one));
}

static inline void tpe_event_clear(int fd)
{
	eventfd_t count = 0;

	syscall(SYS_read, fd, &count, sizeof(count));
}

static inline void tpe_event_close(int fd)
{
	int cancel_state = 0;

	/* ThreadSanitizer saw it opened, and must see it closed. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	close(fd);
	pthread_setcancelstate(cancel_state, NULL);
}

#endif
