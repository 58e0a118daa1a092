/* What the first run of a loop keeps of the arrays that it changes, for its reversal.
 *
 * Where the counter stays within a known length, each element that a pass reads goes on a *tape*, which is an array
 * with an element for each pass. Otherwise the array is checkpointed whole. Its stack is a *ring* on one more axis, so
 * that a step of the replay moves one state, however deep the stack is. */
#ifndef DERIVE_SAVED_ARRAYS_H
#define DERIVE_SAVED_ARRAYS_H

#include "arrays/arrays.h"
#include "derive/checkpoints.h"

/* A length, as a shape has it, that the loop's counter is always a valid index for; or 0. */
int tape_find_length(const ir_proc *proc, ir_id loop);
/* The phi of a tape of x. */
ir_id tape_record(ir_proc *proc, ir_id loop, int length, ir_id x);
ir_id tape_read(ir_proc *proc, ir_id tape, ir_id counter);

typedef struct {
    ir_id start; /* of the array */
    per_axis shape;
    ir_location location;
    int axis, depth;
    ir_id states, slot; /* phis, or their results */
} saved_ring;

/* Adds to the phi's loop. The shape must leave an axis free. */
saved_ring ring_record(ir_proc *proc, ir_id phi, per_axis shape, int depth);
/* Takes the results, once the loop is complete. */
void ring_finish_record(ir_proc *proc, saved_ring *ring);

/* The ring within a replay. */
saved_ring ring_open(const checkpoint_replay *replay, saved_ring recorded);
ir_id ring_top(const checkpoint_replay *replay, const saved_ring *ring);
void ring_close(const checkpoint_replay *replay, const saved_ring *ring, ir_id advanced, ir_id pushes);

#endif
