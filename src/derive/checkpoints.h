/* Visits the passes of a loop from the last to the first, in a fixed amount of memory.
 *
 * The states of the loop wait on a stack, whose entries are phis. The loop's first run leaves its last states there.
 * The replay then takes one step a pass: it reverses the state on top if that is the one that is due, and otherwise
 * advances it, keeping checkpoints on the binomial schedule of Griewank and Walther. Below the stack lies the loop's
 * start, which needs no entry. */
#ifndef DERIVE_CHECKPOINTS_H
#define DERIVE_CHECKPOINTS_H

#include "ir/ir.h"

/* One phi of the loop. */
typedef struct {
    ir_id start;
    ir_location location;
    ir_id *entries; /* from the top of the stack down */
} checkpoint_stack;

/* What the first run leaves. */
typedef struct {
    int depth;
    bool holds_all; /* the loop is known never to take more passes than that */
    bool is_forgotten;
    ir_id passes;
    VEC(checkpoint_stack) stacks;
} checkpoint_record;

/* How many entries the loop's stacks get. */
int checkpoints_depth(const ir_proc *proc, ir_id loop, int most);

/* Adds to a loop that has no results yet, and takes the first of them. */
checkpoint_record checkpoints_record(ir_proc *proc, ir_id loop, const int_vec *phis, int most, arena *memory);

/* The same for a loop that takes `passes`, if no state has been kept. */
checkpoint_record checkpoints_forget(const checkpoint_record *record, ir_id passes, arena *memory);

typedef struct {
    ir_proc *proc;
    ir_id loop;
    ir_id position; /* how many passes come before the state on top */
    ir_id reverses; /* whether this step reverses that state's pass */
    VEC(checkpoint_stack) stacks;

    int depth;
    checkpoint_stack positions;
    ir_id due, free_entries, steps_left;
} checkpoint_replay;

/* The replay makes no step where `is_needed` is false. */
checkpoint_replay checkpoints_open_replay(ir_proc *proc, const checkpoint_record *record, ir_id is_needed,
                                          arena *memory);

/* `advanced` holds the state after the pass at `position`, for each stack. Returns whether an advance pushes. */
ir_id checkpoints_close_replay(const checkpoint_replay *replay, const ir_id *advanced);

#endif
