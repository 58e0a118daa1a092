/* Rewrites the vertical primitives of ranges as operations on the whole column. A splice becomes a select on the level,
 * a carry takes its start again at the range's first level, and `bottom` and `top` become `at`. A shift stays as it is.
 * Beyond a range its values are then arbitrary, and the selects that end the block discard them. */
#include "front/elaborate/copy.h"
#include "front/elaborate/ranges.h"

static ir_id plus(ir_proc *proc, ir_id x, int offset)
{
    return ir_binary(proc, offset < 0 ? IR_SUB : IR_ADD, x, ir_const(proc, IR_INT, offset < 0 ? -offset : offset));
}

/* Whether the level is among the `count` at one end of the range. */
static ir_id is_at_end(const proc_copier *copier, const level_range *range, ir_location location, bool is_top,
                       int count)
{
    ir_proc *proc = copier->to;
    const ir_id level = ir_leaf(proc, IR_LEVEL, IR_INT, location, 0, 0);
    if (is_top)
        return ir_binary(proc, IR_GE, plus(proc, level, count - 1 - (location == IR_FACE)),
                         copier->copies[range->last]);
    return ir_binary(proc, IR_LE, plus(proc, level, 1 - count), copier->copies[range->first]);
}

static ir_id highest_level(const proc_copier *copier, const level_range *range, ir_location location)
{
    return plus(copier->to, copier->copies[range->last], location == IR_FACE);
}

/* The outer ranges change no level, but tell the planner that x is needed only within them. */
static ir_id read_level(const proc_copier *copier, const level_range *range, ir_id x, ir_id level)
{
    const ir_op within = ir_get(copier->to, x)->location == IR_FACE ? IR_FACE_WITHIN : IR_CELL_WITHIN;
    for (; range; range = range->outer)
        level = ir_ternary(copier->to, within, level, copier->copies[range->first], copier->copies[range->last]);
    return ir_binary(copier->to, IR_AT, x, level);
}

static ir_id lower_primitive(proc_copier *copier, const level_range *range, ir_id old, const ir_value *shape)
{
    ir_proc *proc = copier->to;
    const ir_id *x = shape->operands, first = copier->copies[range->first];
    const bool is_top = shape->op == IR_SPLICE_TOP || (shape->op == IR_CARRY && shape->index < 0);
    const bool is_splice = shape->op == IR_SPLICE_BOTTOM || shape->op == IR_SPLICE_TOP;
    if ((is_splice || shape->op == IR_CARRY) && range->shares_end[is_top ? END_TOP : END_BOTTOM]) {
        ir_value of_column = *shape;
        of_column.part = 0;
        return ir_add(proc, of_column);
    }
    switch (shape->op) {
    case IR_SPLICE_BOTTOM:
    case IR_SPLICE_TOP:
        return ir_ternary(proc, IR_SELECT, is_at_end(copier, range, shape->location, is_top, shape->index), x[0], x[1]);
    case IR_BOTTOM:
        return read_level(copier, range, x[0], first);
    case IR_TOP:
        return read_level(copier, range, x[0], highest_level(copier, range, ir_get(proc, x[0])->location));
    case IR_AT: {
        const ir_id levels = ir_leaf(proc, IR_LEVELS, IR_INT, IR_SCALAR, 0, 0); /* so that the sum cannot wrap */
        return read_level(copier, range, x[0], ir_binary(proc, IR_ADD, ir_binary(proc, IR_MIN, x[1], levels), first));
    }
    case IR_CARRY: {
        ir_value carry = *shape;
        carry.operands = (ir_id[]){ir_const(proc, shape->type, 0), 0};
        const ir_id passed = copier->opened[old] = ir_add(proc, carry);
        ir_offer_name(proc, passed, shape->name);
        return ir_ternary(proc, IR_SELECT, is_at_end(copier, range, shape->location, is_top, 1), x[IR_START], passed);
    }
    default:
        return 0;
    }
}

static ir_id lower_value(proc_copier *copier, ir_id old, const ir_value *shape)
{
    const elaborator *e = copier->state;
    if (shape->op == IR_LEVELS && shape->part)
        return ir_const(copier->to, IR_INT,
                        range_find_least_cells(copier->from, copier->is_live, e->ranges.items[shape->part - 1]));
    const int number = ir_range_of(shape);
    return number > 0 ? lower_primitive(copier, e->ranges.items[number - 1], old, shape) : 0;
}

/* The ends of a range are needed by its primitives, which do not yet name them. */
static const bool *find_live_with_ends(const elaborator *e, const ir_proc *proc)
{
    const bool *is_live = ir_find_live(proc, e->memory);
    ir_proc extended = *proc;
    extended.stores.capacity = extended.stores.count;
    VEC_EACH (range, &e->ranges)
        if (is_live[(*range)->least_cells]) {
            VEC_PUSH(e->memory, &extended.stores, (ir_store){.value = (*range)->first});
            VEC_PUSH(e->memory, &extended.stores, (ir_store){.value = (*range)->last});
        }
    return ir_find_live(&extended, e->memory);
}

ir_proc *ranges_lower(elaborator *e, const ir_proc *proc)
{
    return copy_proc(proc, find_live_with_ends(e, proc), lower_value, e, e->memory);
}

bool ranges_need_lists(const elaborator *e, const ir_proc *proc)
{
    const bool *is_live = find_live_with_ends(e, proc);
    VEC_EACH (range, &e->ranges)
        if ((*range)->sets_rolled_element && is_live[(*range)->least_cells] &&
            range_find_least_cells(proc, is_live, *range) > 1)
            return true;
    return false;
}
