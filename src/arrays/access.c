#include "arrays/access.h"

static ir_id add_on_axis(ir_proc *proc, ir_op op, int axis, ir_id *operands)
{
    return ir_add(proc,
                  (ir_value){.op = op, .operands = operands, .operand_count = ir_op_arity(op), .index = axis + 1});
}

/* Whether the condition holds at those indices and nowhere else, as one from access_replace does. */
static bool is_test_of(const ir_proc *proc, ir_id condition, per_axis indices)
{
    for (int axis = ARRAYS_MOST_AXES - 1; axis >= 0; axis--) {
        if (!indices.on[axis])
            continue;
        const ir_value *test = ir_get(proc, condition);
        condition = test->op == IR_AND ? test->operands[0] : 0;
        test = condition ? ir_get(proc, test->operands[1]) : test;
        const ir_value *own = ir_get(proc, test->op == IR_EQ ? test->operands[0] : 0);
        if (own->op != IR_AXIS || own->index != axis + 1 || test->operands[1] != indices.on[axis])
            return false;
    }
    return !condition;
}

ir_id access_read(ir_proc *proc, ir_id array, const per_axis *indices)
{
    const ir_value *whole = ir_get(proc, array);
    if (whole->op == IR_SELECT && is_test_of(proc, whole->operands[0], *indices))
        array = whole->operands[1];
    else
        for (int axis = ARRAYS_MOST_AXES - 1; axis >= 0 && ir_get(proc, array)->op != IR_CONST; axis--)
            array =
                indices->on[axis] ? add_on_axis(proc, IR_ELEMENT, axis, (ir_id[]){indices->on[axis], array}) : array;
    return array;
}

ir_id access_replace(ir_proc *proc, ir_id array, const per_axis *shape, const per_axis *indices, ir_id x)
{
    ir_id is_there = ir_const(proc, IR_BOOL, true);
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++) {
        if (!indices->on[axis])
            continue;
        const ir_id any = add_on_axis(proc, IR_AXIS, axis, (ir_id[]){facts_length_value(proc, shape->on[axis])});
        is_there = ir_binary(proc, IR_AND, is_there, ir_binary(proc, IR_EQ, any, indices->on[axis]));
    }
    return ir_ternary(proc, IR_SELECT, is_there, x, array);
}

ir_id access_open_loop(ir_proc *proc, int length)
{
    ir_id bounds[] = {ir_const(proc, IR_INT, 0), facts_length_value(proc, length), 0};
    const ir_id loop = ir_add(
        proc, (ir_value){.op = IR_LOOP, .location = IR_COLUMN, .operands = bounds, .operand_count = 3, .index = 1});
    ir_close(proc, loop, ir_const(proc, IR_BOOL, false));
    ir_offer_name(proc, ir_unary(proc, IR_INDEX, loop), "component");
    return loop;
}

ir_id access_copy(ir_proc *proc, ir_id array, const per_axis *shape, ir_location location)
{
    const ir_type type = ir_get(proc, array)->type;
    ir_id copy = ir_const(proc, type, 0);
    per_axis indices = {0}, phis = {0};
    for (int axis = ARRAYS_MOST_AXES - 1; axis >= 0; axis--) {
        if (!shape->on[axis])
            continue;
        ir_id operands[] = {copy, 0, access_open_loop(proc, shape->on[axis])};
        indices.on[axis] = ir_unary(proc, IR_INDEX, operands[IR_PHI_LOOP]);
        copy = phis.on[axis] = ir_add(
            proc,
            (ir_value){.op = IR_PHI, .type = type, .location = location, .operands = operands, .operand_count = 3});
    }
    copy = access_replace(proc, copy, shape, &indices, access_read(proc, array, &indices));
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
        if (phis.on[axis]) {
            ir_close(proc, phis.on[axis], copy);
            copy = ir_unary(proc, IR_RESULT, phis.on[axis]);
        }
    return copy;
}
