/*
 * A descriptor that is readable while it is set. These are raw system calls because glibc's are
 * cancellation points, and they are made under locks.
 */
#ifndef TPE_OS_EVENT_H
#define TPE_OS_EVENT_H

#include <errno.h>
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
	syscall(SYS_close, fd);
}

#endif
