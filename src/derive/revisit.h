/* The loop in which an adjoint comes back to the passes of an old one. If it needs their states, it replays them from
 * checkpoints. Otherwise it takes one step for each pass: backward, or forward if the order does not matter. */
#ifndef DERIVE_REVISIT_H
#define DERIVE_REVISIT_H

#include "derive/adjoint.h"

typedef struct {
    ir_id loop;
    ir_id reverses;   /* whether this step transposes its pass, and does not only advance it */
    ir_id takes_pass; /* false at a level that made fewer passes than others of its column, and waits for them */
    ir_id has_passes;

    adjoint_pass *pass;
    ir_id old, counter;
    checkpoint_replay replay;
    saved_ring *rings;
    ir_id *advanced_singles, *advanced_arrays; /* the states after the pass */
} revisit;

/* Where `needed` is false it need take no step. `in_step` makes all the levels of a column take each one together. */
revisit revisit_open(adjoint_pass *pass, ir_id old, const mask *needed, bool in_step);
/* Copies the values of the step's pass. */
void revisit_copy_pass(revisit *steps);
void revisit_close(const revisit *steps);

#endif
