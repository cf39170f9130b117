/* USDT probes. Each is one no-op instruction until a tracer attaches. */
#ifndef TPE_OS_PROBES_H
#define TPE_OS_PROBES_H

#ifdef HAVE_SYS_SDT_H
#define SDT_USE_VARIADIC
#include <sys/sdt.h>
#define TPE_PROBE(...) STAP_PROBEV(tpe, __VA_ARGS__)
#else
#define TPE_PROBE(...) ((void)0)
#endif

#endif
