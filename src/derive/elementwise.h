/* The form in which a proc with long arrays is transposed. */
#ifndef DERIVE_ELEMENTWISE_H
#define DERIVE_ELEMENTWISE_H

#include "arrays/arrays.h"

/* As arrays_spell_out gives it. Null, with the fault filled in, if the proc itself has no form in memory. */
ir_proc *elementwise_prepare(arena *memory, const ir_proc *proc, arrays_fault *fault);

#endif
