/* The planner's working state for one kernel: which values are computed in which pass through the column. */
#ifndef PLAN_PASSES_PASSES_H
#define PLAN_PASSES_PASSES_H

#include "base/base.h"
#include "plan/plan.h"

typedef enum {
    ROLE_NONE,
    ROLE_UNIFORM,        /* known everywhere */
    ROLE_RESIDENT,       /* already in memory, and loaded by each pass that needs it */
    ROLE_REMATERIALISED, /* so cheap that each pass that needs it computes it */
    ROLE_MATERIALISED,   /* computed by one pass, and buffered for any other */
} value_role;

/* A write that the IR asks for. */
typedef struct {
    ir_id value;
    const ir_store *store; /* to a field; or else */
    ir_id phi;             /* to a column loop's phi, before the loop or, if `is_next`, within it; or else an export */
    bool is_next;
    bool is_sum; /* the value is a term of that phi, in passes that run side by side */
} pass_sink;

typedef struct {
    plan_step_kind kind;
    ir_location location;
    int direction;
    ir_id owner; /* the column loop that it is in, or 0 */
    ir_id loop;  /* the column loop that a STEP_LOOP is */
    int phase;   /* of a tile, passes of one phase need no barrier between them */
    bool adds_terms;
    int_vec values, sinks;
} column_pass;

typedef struct {
    arena *scratch;
    const ir_proc *proc;
    bool is_tile;
    bool has_staging;     /* of a tile: it loads each input once, into a buffer */
    bool recomputes;      /* of a tile: a few operations on two buffered values are done by each step that needs them */
    bool has_turns;       /* of a tile: a few outputs are finished before the work for the next ones begins */
    bool is_host;         /* one pass, whose sinks are exports */
    bool has_passes;      /* those of independent loops run side by side */
    bool only_along_rows; /* but only in spectral loops */
    const ir_id *scopes;
    const ir_id *arrays;    /* by id of a state */
    const bool *is_uniform; /* by id; null on the host */
    ir_id *owners;          /* by id: the innermost column loop in which it changes */
    value_role *roles;
    bool *is_profile; /* by id: has levels, and is the same in every column of a tile */
    VEC(pass_sink) sinks;
    VEC(column_pass) passes; /* from 1, sorted by owner and then in the order in which they run */
    int *pass_of;            /* by id: its pass */
    bool *is_buffered;       /* by id: whether another pass reads it */
} placement;

void placement_assign_roles(placement *placed);
void placement_assign_passes(placement *placed);

/* Whether the passes of that loop, which may be 0, or of one around it run side by side. */
static inline bool placement_is_side_by_side(const placement *placed, ir_id loop)
{
    while (placed->has_passes && loop && !ir_is_independent_loop(ir_get(placed->proc, loop)))
        loop = placed->scopes[loop];
    return placed->has_passes && loop &&
           (!placed->only_along_rows || ir_get(placed->proc, loop)->part == IR_SPECTRAL_LOOP);
}

/* Whether the value, if it is no array, differs among passes that run side by side. Their sums do not. */
static inline bool placement_is_wide(const placement *placed, ir_id id)
{
    const ir_id owner = placed->owners[id];
    return placement_is_side_by_side(placed, ir_get(placed->proc, id)->op == IR_PHI ? placed->scopes[owner] : owner);
}

/* The loop that runs at each point by itself and in which `id` is computed, or 0. */
static inline ir_id placement_point_loop(const placement *placed, ir_id id)
{
    return placed->scopes[id] != placed->owners[id] ? placed->scopes[id] : 0;
}

/* The outermost such loop that `id` is in or is a result of, or else `id`. */
static inline ir_id placement_whole(const placement *placed, ir_id id)
{
    const ir_value *value = ir_get(placed->proc, id);
    if (value->op == IR_RESULT)
        id = ir_get(placed->proc, value->operands[0])->operands[IR_PHI_LOOP];
    while (placement_point_loop(placed, id))
        id = placed->scopes[id];
    return id;
}

/* What lowering keeps from pass to pass. */
typedef struct {
    const placement *placed;
    plan_kernel *kernel;
    arena *memory;       /* of the plan */
    int *buffers;        /* by id: its place */
    map fields;          /* (argument, component) to its place */
    int *leads, *visits; /* by id; they hold for the pass that `visits` names */
} lowering;

lowering lowering_begin(arena *memory, const placement *placed, plan_kernel *kernel);
int lowering_buffer(lowering *lower, ir_id id);

/* The nodes of a pass, not yet in order. */
plan_step lowering_make_step(lowering *lower, int pass);

/* The head of a counted loop. */
plan_step lowering_make_counted_loop(lowering *lower, ir_id loop);

/* In a side-by-side step on a GPU, turns picks among the members of a record into loads. */
void plan_pick_members(arena *memory, const plan_kernel *kernel, plan_step *step);
/* Gives each thread of a side-by-side step as many passes as the choice asks for, if the step allows that. */
void plan_jam_passes(arena *memory, const plan_kernel *kernel, plan_step *step);

/* Sets the limits and the fills of the kernel's steps. */
void plan_limit_steps(lowering *lower);

/* Gives a `home` to those of a light CPU kernel's buffers that can have one. */
void plan_buffer_in_place(plan_kernel *kernel, arena *scratch);

/* Gives each other buffer a slot. */
void plan_assign_slots(plan_kernel *kernel, arena *scratch);

#endif
