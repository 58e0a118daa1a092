#include "derive/revisit.h"

#include <stdlib.h>

#include "derive/levels.h"
#include "derive/loops.h"

static ir_id copied_bound(const revisit *steps, int operand)
{
    return steps->pass->copy->copies[ir_get(steps->pass->copy->from, steps->old)->operands[operand]];
}

/* A loop with the old one's bounds stays as uniform as that was, and needs no first run. */
static void open_with_same_bounds(revisit *steps, int step, bool is_ordered)
{
    ir_proc *proc = steps->pass->copy->to;
    ir_id bounds[] = {copied_bound(steps, IR_START), copied_bound(steps, IR_LOOP_END), 0};
    steps->loop = ir_add(
        proc, (ir_value){.op = IR_LOOP, .location = IR_COLUMN, .operands = bounds, .operand_count = 3, .index = step});
    steps->has_passes = ir_binary(proc, step > 0 ? IR_LT : IR_GT, bounds[IR_START], bounds[IR_LOOP_END]);
    steps->counter = ir_unary(proc, IR_INDEX, steps->loop);
    if (!is_ordered)
        return;
    const ir_id last = ir_binary(proc, IR_SUB, bounds[IR_LOOP_END], ir_const(proc, IR_INT, step));
    steps->counter = ir_binary(proc, IR_SUB, ir_binary(proc, IR_ADD, bounds[IR_START], last), steps->counter);
}

/* These two return how many passes come before that of the step. */
static ir_id open_countdown(revisit *steps, ir_id passes, ir_id is_needed)
{
    ir_proc *proc = steps->pass->copy->to;
    const ir_id zero = ir_const(proc, IR_INT, 0), last = ir_binary(proc, IR_SUB, passes, ir_const(proc, IR_INT, 1));
    steps->loop = loops_open(proc, zero, ir_ternary(proc, IR_SELECT, is_needed, passes, zero), IR_COLUMN);
    return ir_binary(proc, IR_SUB, last, ir_unary(proc, IR_INDEX, steps->loop));
}

static ir_id open_replay(revisit *steps, const checkpoint_record *record, ir_id is_needed)
{
    const transcript *copy = steps->pass->copy;
    const adjoint_loop *loop = steps->pass->loops[steps->old];
    steps->replay = checkpoints_open_replay(copy->to, record, is_needed, copy->scratch);
    steps->loop = steps->replay.loop;
    steps->reverses = steps->replay.reverses;
    steps->rings = ARENA_ARRAY(copy->scratch, saved_ring, loop->rings.count);
    for (int i = 0; i < loop->rings.count; i++)
        steps->rings[i] = ring_open(&steps->replay, loop->rings.items[i]);
    return steps->replay.position;
}

/* The most passes that a level makes, of those that are needed. At the others the control may be undefined. */
static ir_id most_passes(adjoint_pass *pass, ir_id *own, const mask *needed)
{
    ir_proc *proc = pass->copy->to;
    const ir_location control = ir_get(proc, *own)->location;
    *own = ir_ternary(proc, IR_SELECT, mask_test(&pass->masks, needed, NULL), *own, ir_const(proc, IR_INT, 0));
    ir_get(proc, *own)->is_defined = true;
    return levels_reduce(proc, IR_MAX, *own, control, pass->pass < 0 ? -1 : 1);
}

revisit revisit_open(adjoint_pass *pass, ir_id old, const mask *needed, bool in_step)
{
    const transcript *copy = pass->copy;
    ir_proc *proc = copy->to;
    const adjoint_loop *loop = pass->loops[old];
    const ir_value *control = ir_get(copy->from, old), *exit = ir_get(copy->from, control->operands[IR_LOOP_EXIT]);
    const ir_id yes = ir_const(proc, IR_BOOL, true);
    revisit steps = {.reverses = yes, .takes_pass = yes, .pass = pass, .old = old};

    checkpoint_record record = loop->record;
    ir_id own_passes = record.passes;
    const bool is_per_level = ir_has_levels(ir_get(proc, own_passes)->location), waits = in_step && is_per_level;
    if (!loop->needs_states && !waits && exit->op == IR_CONST && exit->number == 0 &&
        (!loop->is_ordered || abs(control->index) == 1)) {
        open_with_same_bounds(&steps, control->index, loop->is_ordered);
        return steps;
    }
    if (waits)
        record = checkpoints_forget(&record, most_passes(pass, &own_passes, needed), copy->scratch);
    const ir_id is_needed =
        mask_test(&pass->masks, is_per_level && !waits ? needed : mask_without_levels(&pass->masks, needed), NULL);
    steps.has_passes = ir_binary(proc, IR_GT, record.passes, ir_const(proc, IR_INT, 0));
    const ir_id position =
        loop->needs_states ? open_replay(&steps, &record, is_needed) : open_countdown(&steps, record.passes, is_needed);
    const ir_id travelled = ir_binary(proc, IR_MUL, position, ir_const(proc, IR_INT, control->index));
    steps.counter = ir_binary(proc, IR_ADD, copied_bound(&steps, IR_START), travelled);
    steps.takes_pass = waits ? ir_binary(proc, IR_LT, position, own_passes) : yes;
    return steps;
}

/* A phi that is not needed stands in with its start, for values that nothing will read. */
void revisit_copy_pass(revisit *steps)
{
    adjoint_pass *pass = steps->pass;
    transcript *copy = pass->copy;
    adjoint_loop *loop = pass->loops[steps->old];
    GRAPH_EACH (member, &pass->order.members, steps->old)
        if (ir_get(copy->from, *member)->op == IR_INDEX)
            transcript_replace(copy, *member, steps->counter);
    const checkpoint_stack *stack = steps->replay.stacks.items;
    const saved_ring *ring = steps->rings;
    VEC_EACH (phi, &loop->phis)
        copy->copies[*phi] = !pass->phis[*phi].is_needed    ? copy->copies[ir_get(copy->from, *phi)->operands[IR_START]]
                             : adjoint_is_array(pass, *phi) ? ring_top(&steps->replay, ring++)
                                                            : (stack++)->entries[0];
    loop->reversed_counter = steps->counter;
    adjoint_copy_scope(pass, steps->old, true);

    ir_id *single = steps->advanced_singles = ARENA_ARRAY(copy->scratch, ir_id, loop->phis.count);
    ir_id *array = steps->advanced_arrays = ARENA_ARRAY(copy->scratch, ir_id, loop->phis.count);
    VEC_EACH (phi, &loop->phis)
        if (pass->phis[*phi].is_needed)
            *(adjoint_is_array(pass, *phi) ? array++ : single++) =
                ir_ternary(copy->to, IR_SELECT, steps->takes_pass,
                           copy->copies[ir_get(copy->from, *phi)->operands[IR_NEXT]], copy->copies[*phi]);
}

void revisit_close(const revisit *steps)
{
    ir_proc *proc = steps->pass->copy->to;
    adjoint_loop *loop = steps->pass->loops[steps->old];
    loop->reversed_counter = 0;
    if (!loop->needs_states) {
        ir_close(proc, steps->loop, ir_const(proc, IR_BOOL, false));
        return;
    }
    const ir_id pushes = checkpoints_close_replay(&steps->replay, steps->advanced_singles);
    for (int i = 0; i < loop->rings.count; i++)
        ring_close(&steps->replay, &steps->rings[i], steps->advanced_arrays[i], pushes);
}
