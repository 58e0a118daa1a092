/* The adjoints of long arrays, which are read and replaced only element by element. The transpose of a read adds to one
 * element of the array's adjoint, and that of a replacement takes one out, so each costs what its original did. */
#include "derive/adjoint.h"
#include "derive/levels.h"
#include "derive/loops.h"

ir_id adjoint_array_read(const adjoint_pass *pass, ir_id old, per_axis *indices)
{
    const ir_proc *from = pass->copy->from;
    *indices = (per_axis){0};
    if (ir_get(from, old)->op != IR_ELEMENT || adjoint_is_array(pass, old))
        return 0;
    for (; ir_get(from, old)->op == IR_ELEMENT; old = ir_get(from, old)->operands[1])
        indices->on[ir_get(from, old)->index - 1] = ir_get(from, old)->operands[0];
    return old;
}

per_axis adjoint_shape(const adjoint_pass *pass, ir_id old)
{
    per_axis shape = pass->facts->shapes[old];
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
        shape.on[axis] = facts_renumber_length(shape.on[axis], pass->copy->measured);
    return shape;
}

static per_axis copy_indices(const adjoint_pass *pass, per_axis indices)
{
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
        indices.on[axis] = pass->copy->copies[indices.on[axis]];
    return indices;
}

array_term adjoint_no_array(ir_proc *proc, ir_location domain)
{
    return (array_term){ir_const(proc, IR_REAL, 0), ir_const(proc, IR_INT, 0), domain};
}

void adjoint_give_array(adjoint_pass *pass, ir_id old, array_term given)
{
    if (pass->is_active[old] && given.value)
        VEC_PUSH(pass->copy->scratch, &pass->arrays[old].wholes, given);
}

/* Nothing takes an addition back, so its term must be zero wherever it is not to count. */
void adjoint_transpose_read(adjoint_pass *pass, ir_id old, term given)
{
    ir_proc *proc = pass->copy->to;
    per_axis indices;
    const ir_id array = adjoint_array_read(pass, old, &indices);
    given = term_where(&pass->masks, given, pass->is_due, true);
    if (pass->context.skips_gathers || mask_is_empty(&pass->masks, given.used))
        return;
    element_term added = {.indices = copy_indices(pass, indices)};
    bool is_pointwise = false;
    for (ir_id *index = added.indices.on; index < added.indices.on + ARRAYS_MOST_AXES; index++)
        if (ir_has_levels(ir_get(proc, *index)->location)) { /* it may be undefined where the term does not count */
            *index =
                ir_ternary(proc, IR_SELECT, term_counts(&pass->masks, given, NULL), *index, ir_const(proc, IR_INT, 0));
            ir_get(proc, *index)->is_defined = is_pointwise = true;
        }
    given.pass = pass->pass;
    if (ir_has_levels(given.domain) && !ir_has_levels(ir_get(pass->copy->from, array)->location) && !is_pointwise)
        given = levels_sum(&pass->masks, given);
    added.value = term_within(&pass->masks, given, NULL);
    added.counts = term_counts(&pass->masks, given, NULL);
    added.domain = given.domain;
    VEC_PUSH(pass->copy->scratch, &pass->arrays[array].elements, added);
}

static array_term add_element(ir_proc *proc, array_term sum, const per_axis *shape, const element_term *added)
{
    const ir_id value = linear_sum(proc, access_read(proc, sum.value, &added->indices), added->value);
    const ir_id counts = ir_ternary(proc, IR_SELECT, added->counts, ir_const(proc, IR_INT, 1),
                                    access_read(proc, sum.counts, &added->indices));
    sum.value = access_replace(proc, sum.value, shape, &added->indices, value);
    sum.counts = access_replace(proc, sum.counts, shape, &added->indices, counts);
    return sum;
}

/* Several levels may have read one element of an array that has no levels, so they take turns. */
static array_term add_each_level(ir_proc *proc, array_term sum, const per_axis *shape, element_term added)
{
    const ir_id levels = ir_binary(proc, IR_ADD, ir_leaf(proc, IR_LEVELS, IR_INT, IR_SCALAR, 0, 0),
                                   ir_const(proc, IR_INT, added.domain == IR_FACE));
    const ir_id loop = loops_open(proc, ir_const(proc, IR_INT, 0), levels, IR_COLUMN);
    const ir_id level = ir_unary(proc, IR_INDEX, loop);
    sum.value = loops_add_phi(proc, loop, sum.value, sum.domain);
    sum.counts = loops_add_phi(proc, loop, sum.counts, sum.domain);
    for (ir_id *index = added.indices.on; index < added.indices.on + ARRAYS_MOST_AXES; index++)
        *index = *index ? ir_binary(proc, IR_AT, *index, level) : 0;
    added.value = ir_binary(proc, IR_AT, added.value, level);
    added.counts = ir_binary(proc, IR_AT, added.counts, level);
    const array_term next = add_element(proc, sum, shape, &added);
    ir_close(proc, sum.value, next.value);
    ir_close(proc, sum.counts, next.counts);
    ir_close(proc, loop, ir_const(proc, IR_BOOL, false));
    sum.value = ir_unary(proc, IR_RESULT, sum.value);
    sum.counts = ir_unary(proc, IR_RESULT, sum.counts);
    return sum;
}

array_term adjoint_collect_array(adjoint_pass *pass, ir_id old)
{
    ir_proc *proc = pass->copy->to;
    const array_terms terms = pass->arrays[old];
    if (!adjoint_has_terms(pass, old))
        return (array_term){0};
    pass->arrays[old] = (array_terms){0};
    const per_axis shape = adjoint_shape(pass, old);
    array_term sum = adjoint_no_array(proc, ir_wider(IR_COLUMN, ir_get(pass->copy->from, old)->location));
    VEC_EACH (whole, &terms.wholes) {
        sum.value = linear_sum(proc, sum.value, whole->value);
        sum.counts = whole == terms.wholes.items ? whole->counts : ir_binary(proc, IR_MAX, sum.counts, whole->counts);
    }
    VEC_EACH (added, &terms.elements)
        sum = ir_has_levels(added->domain) && !ir_has_levels(sum.domain) ? add_each_level(proc, sum, &shape, *added)
                                                                         : add_element(proc, sum, &shape, added);
    return sum;
}

/* Arrays of different locations may share their first replacements, so their terms are not added here. */
void adjoint_transpose_replacement(adjoint_pass *pass, ir_id old)
{
    ir_proc *proc = pass->copy->to;
    const ir_id *x = ir_get(pass->copy->from, old)->operands;
    const array_terms terms = pass->arrays[old];
    pass->arrays[old] = (array_terms){0};
    per_axis indices;
    const bool is_replacement = facts_is_update(pass->facts, old, &indices);
    INVARIANT(is_replacement && terms.elements.count == 0);
    indices = copy_indices(pass, indices);
    const per_axis shape = adjoint_shape(pass, old);
    VEC_EACH (whole, &terms.wholes) {
        array_term rest = adjoint_no_array(proc, whole->domain);
        const ir_id value = access_read(proc, whole->value, &indices);
        const ir_id counts = access_read(proc, whole->counts, &indices);
        adjoint_give(pass, x[1],
                     term_from(&pass->masks, value, ir_binary(proc, IR_NE, counts, rest.counts), NULL, whole->domain));
        const ir_id value_left = ir_ternary(proc, IR_SELECT, pass->is_due, rest.value, value);
        const ir_id counts_left = ir_ternary(proc, IR_SELECT, pass->is_due, rest.counts, counts);
        rest.value = access_replace(proc, whole->value, &shape, &indices, value_left);
        rest.counts = access_replace(proc, whole->counts, &shape, &indices, counts_left);
        adjoint_give_array(pass, x[2], rest);
    }
}
