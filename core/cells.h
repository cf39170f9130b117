/*
 * Memory for jobs. A thread keeps as many freed cells as it has had to allocate, up to a limit, so
 * one that submits and collects futures seldom calls malloc(), and a worker keeps none.
 */
#ifndef TPE_CELLS_H
#define TPE_CELLS_H

#include <stddef.h>

enum { TPE_CELL_BYTES = 168 };

void *tpe_cell_new(void);
void tpe_cell_free(void *cell);
/* Frees what the calling thread has kept. */
void tpe_cells_flush(void);

#endif
