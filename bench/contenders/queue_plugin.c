/* Exports the library's own unbounded queue, to time it as a plugin against itself built in. */
#include <tpe/plugin.h>

extern const tpe_queue_ops tpe_unbounded_queue;

TPE_EXPORT_QUEUE(tpe_unbounded_queue);
