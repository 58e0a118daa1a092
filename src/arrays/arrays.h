/* Turns long arrays into loops and memory. The front end gives one value for all of an array's elements, which depends
 * on an axis. Here each element is computed where it is read or stored, so an expression on whole arrays takes no
 * memory. Only what a loop changes element by element is kept: in the argument that it ends up in, where that is safe.
 */
#ifndef ARRAYS_ARRAYS_H
#define ARRAYS_ARRAYS_H

#include "arrays/access.h"
#include "arrays/facts.h"

/* Whether the proc has anything for arrays_lower to do. */
bool arrays_are_used(const ir_proc *proc);

/* Null, with the fault filled in, for what has no form in memory. */
ir_proc *arrays_lower(arena *memory, const ir_proc *proc, arrays_fault *fault);

/* The proc with the loops that arrays_lower would make, and its arrays still values. Each array is then a constant, a
 * field, a phi, a result, or one of those with single elements replaced. It is read only element by element, and meets
 * only arrays of its own shape and location. */
ir_proc *arrays_spell_out(arena *memory, const ir_proc *proc, arrays_fault *fault);

/* The size of a proc's code, for choosing between two forms of it. */
int64_t arrays_measure_code(const ir_proc *proc);

#endif
