#include "derive/saved_arrays.h"

#include <math.h>

#include "derive/loops.h"

enum { LONGEST_CONSTANT_TAPE = 4096 };

/* The value less a small constant, which `offset` gets, if that leaves a counter or a length. Those cannot wrap. */
static const ir_value *without_offset(const ir_proc *proc, ir_id id, int *offset)
{
    const ir_value *value = ir_get(proc, id);
    *offset = 0;
    if (value->op != IR_ADD && value->op != IR_SUB)
        return value;
    const ir_value *x = ir_get(proc, value->operands[0]), *amount = ir_get(proc, value->operands[1]);
    if ((x->op != IR_INDEX && x->op != IR_TABLE_LEN) || amount->op != IR_CONST ||
        fabs(amount->number) > LONGEST_CONSTANT_TAPE)
        return value;
    *offset = (int)(value->op == IR_ADD ? amount->number : -amount->number);
    return x;
}

/* A length that is at least the value plus `margin`, or 0. */
static int find_upper_bound(const ir_proc *proc, ir_id id, int margin)
{
    int offset;
    const ir_value *x = without_offset(proc, id, &offset);
    switch (x->op) {
    case IR_CONST:
        return x->number + margin <= LONGEST_CONSTANT_TAPE ? max_int(1, (int)x->number + margin) : 0;
    case IR_TABLE_LEN:
        return offset + margin <= 0 ? facts_length_of(x) : 0;
    case IR_INDEX:
        return offset + margin <= 1 ? tape_find_length(proc, x->operands[0]) : 0;
    case IR_MIN: {
        const int length = find_upper_bound(proc, x->operands[1], margin);
        return length ? length : find_upper_bound(proc, x->operands[0], margin);
    }
    default:
        return 0;
    }
}

static bool is_at_least(const ir_proc *proc, ir_id id, int least)
{
    int offset;
    const ir_value *x = without_offset(proc, id, &offset);
    if (x->op == IR_MAX)
        return is_at_least(proc, x->operands[1], least) || is_at_least(proc, x->operands[0], least);
    if (x->op == IR_INDEX)
        return offset >= least && tape_find_length(proc, x->operands[0]);
    return x->op == IR_CONST && x->number >= least;
}

int tape_find_length(const ir_proc *proc, ir_id loop)
{
    const ir_value *control = ir_get(proc, loop);
    const ir_id start = control->operands[IR_START];
    ir_id end = control->operands[IR_LOOP_END];
    if (ir_get(proc, end)->op == IR_SELECT && ir_get(proc, end)->operands[2] == start) /* it may be skipped */
        end = ir_get(proc, end)->operands[1];
    if (control->index > 0)
        return is_at_least(proc, start, 0) ? find_upper_bound(proc, end, 0) : 0;
    return is_at_least(proc, end, -1) ? find_upper_bound(proc, start, 1) : 0;
}

ir_id tape_record(ir_proc *proc, ir_id loop, int length, ir_id x)
{
    const ir_value saved = *ir_get(proc, x);
    const ir_id tape = loops_add_phi(proc, loop, ir_const(proc, saved.type, 0), ir_wider(IR_COLUMN, saved.location));
    ir_offer_name(proc, tape, "tape");
    const per_axis counter = {{ir_unary(proc, IR_INDEX, loop)}};
    ir_close(proc, tape, access_replace(proc, tape, &(per_axis){{length}}, &counter, x));
    return tape;
}

ir_id tape_read(ir_proc *proc, ir_id tape, ir_id counter)
{
    return access_read(proc, tape, &(per_axis){{counter}});
}

/* The slot so many after another. */
static ir_id turn(ir_proc *proc, const saved_ring *ring, ir_id slot, int steps)
{
    const ir_id further = ir_binary(proc, IR_ADD, slot, ir_const(proc, IR_INT, (steps + ring->depth) % ring->depth));
    return ir_binary(proc, IR_MOD, further, ir_const(proc, IR_INT, ring->depth));
}

static void put(ir_proc *proc, const saved_ring *ring, ir_id slot, ir_id state)
{
    per_axis shape = {0}, indices = {0};
    shape.on[ring->axis] = ring->depth;
    indices.on[ring->axis] = slot;
    ir_close(proc, ring->states, access_replace(proc, ring->states, &shape, &indices, state));
}

saved_ring ring_record(ir_proc *proc, ir_id phi, per_axis shape, int depth)
{
    const ir_value array = *ir_get(proc, phi);
    const ir_id loop = array.operands[IR_PHI_LOOP];
    saved_ring ring = {array.operands[IR_START], shape, array.location, ARRAYS_MOST_AXES - 1, .depth = depth};
    while (shape.on[ring.axis])
        ring.axis--;
    ring.slot = loops_add_phi(proc, loop, ir_const(proc, IR_INT, depth - 1), IR_COLUMN);
    ring.states = loops_add_phi(proc, loop, ir_const(proc, array.type, 0), ring.location);
    ir_offer_name(proc, ring.slot, "slot");
    ir_offer_name(proc, ring.states, array.name ? arena_printf(proc->memory, "%s_saved", array.name) : "saved");
    const ir_id next = turn(proc, &ring, ring.slot, 1);
    ir_close(proc, ring.slot, next);
    put(proc, &ring, next, phi);
    return ring;
}

void ring_finish_record(ir_proc *proc, saved_ring *ring)
{
    ring->slot = ir_unary(proc, IR_RESULT, ring->slot);
    ring->states = ir_unary(proc, IR_RESULT, ring->states);
}

saved_ring ring_open(const checkpoint_replay *replay, saved_ring recorded)
{
    recorded.slot = loops_add_phi(replay->proc, replay->loop, recorded.slot, IR_COLUMN);
    recorded.states = loops_add_phi(replay->proc, replay->loop, recorded.states, recorded.location);
    ir_offer_name(replay->proc, recorded.slot, "slot");
    return recorded;
}

/* It is a copy, so that the step can write to the ring in place. */
ir_id ring_top(const checkpoint_replay *replay, const saved_ring *ring)
{
    ir_proc *proc = replay->proc;
    per_axis slot = {0};
    slot.on[ring->axis] = ring->slot;
    const ir_id is_first = ir_binary(proc, IR_EQ, replay->position, ir_const(proc, IR_INT, 0));
    const ir_id top = ir_ternary(proc, IR_SELECT, is_first, ring->start, access_read(proc, ring->states, &slot));
    return access_copy(proc, top, &ring->shape, ring->location);
}

/* A reversal writes too, to the slot that it gives up. */
void ring_close(const checkpoint_replay *replay, const saved_ring *ring, ir_id advanced, ir_id pushes)
{
    ir_proc *proc = replay->proc;
    const ir_id grows = ir_binary(proc, IR_AND, pushes, ir_unary(proc, IR_NOT, replay->reverses));
    const ir_id written = ir_ternary(proc, IR_SELECT, grows, turn(proc, ring, ring->slot, 1), ring->slot);
    ir_close(proc, ring->slot,
             ir_ternary(proc, IR_SELECT, replay->reverses, turn(proc, ring, ring->slot, -1), written));
    if (ir_get(proc, replay->reverses)->op == IR_CONST)
        ir_close(proc, ring->states, ring->states);
    else
        put(proc, ring, written, advanced);
}
