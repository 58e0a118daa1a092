/* Builds reads and replacements of elements, on arrays that are still values. An index of 0 leaves its axis open. */
#ifndef ARRAYS_ACCESS_H
#define ARRAYS_ACCESS_H

#include "arrays/facts.h"

ir_id access_read(ir_proc *proc, ir_id array, const per_axis *indices);
ir_id access_replace(ir_proc *proc, ir_id array, const per_axis *shape, const per_axis *indices, ir_id x);

/* A loop through the indices of an axis with that length. Its exit is closed. */
ir_id access_open_loop(ir_proc *proc, int length);

/* The array, put into memory of its own. */
ir_id access_copy(ir_proc *proc, ir_id array, const per_axis *shape, ir_location location);

#endif
