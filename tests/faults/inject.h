/* Stands in for the calls of libc that acquire something, to fail them and to find leaks. */
#ifndef TESTS_INJECT_H
#define TESTS_INJECT_H

#include <stdbool.h>

/* Lets `successes` acquisitions pass and fails the next one, or all the later ones. */
void fail_after(int successes, bool persistently);
void stop_failing(void);
/* Exempts the calling thread, for a test's own needs. */
void set_immune(bool exempt);
/* The first call that was made to fail, or NULL. */
const char *failed_call(void);
/* The call that acquired something since fail_after() which is still held, or NULL. */
const char *leaking_call(void);

#endif
