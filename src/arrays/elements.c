/* Builds the new proc's values, each when it is first needed: a single value as it was, and an array for one element at
 * a time, with that element's indices in place of its axes. */
#include "arrays/lowering.h"

void lower_stand_at(array_lowering *lower, ir_id old)
{
    const ir_value *value = ir_get(lower->facts->proc, old);
    lower->to->site = value->site;
    lower->to->statement = value->statement;
    lower->to->generation = value->generation;
}

element *lower_find_element(array_lowering *lower, per_axis indices, unsigned pointwise_axes, int open_cluster)
{
    const struct {
        per_axis indices;
        unsigned pointwise_axes;
        int open_cluster;
    } key = {indices, pointwise_axes, open_cluster};
    int *number = map_slot(lower->scratch, &lower->element_numbers, &key, sizeof key);
    if (!*number) {
        element *added = ARENA_NEW(lower->scratch, element);
        *added = (element){indices, pointwise_axes, open_cluster, .loop = 0};
        VEC_PUSH(lower->scratch, &lower->elements, added);
        *number = lower->elements.count;
    }
    return lower->elements.items[*number - 1];
}

bool lower_is_pointwise(const array_lowering *lower, ir_id old, ir_id index)
{
    return ir_has_levels(ir_get(lower->to, index)->location) || lower->facts->is_pointwise[lower->facts->scopes[old]];
}

static ir_id inherit(array_lowering *lower, ir_id old, ir_id copy)
{
    const ir_value *value = ir_get(lower->facts->proc, old);
    if (value->name)
        ir_offer_name(lower->to, copy, value->name);
    ir_value *made = ir_get(lower->to, copy);
    made->is_buffer |= value->is_buffer && made->operand_count;
    made->is_metric |= value->is_metric;
    made->is_defined |= value->is_defined;
    return copy;
}

/* Its back edge is left open. With a null element, it is a single value. */
static ir_id copy_value(array_lowering *lower, ir_id old, element *at, ir_location least)
{
    ir_value shape = *ir_get(lower->facts->proc, old);
    const ir_id *operands = shape.operands;
    shape.location = ir_wider(shape.location, least);
    shape.operands = ARENA_ARRAY(lower->scratch, ir_id, shape.operand_count);
    for (int i = 0; i < shape.operand_count; i++)
        if (!ir_is_back_edge(&shape, i))
            shape.operands[i] = at ? lower_element(lower, operands[i], at) : lower_single(lower, operands[i]);
    lower_stand_at(lower, old);
    return inherit(lower, old, ir_add(lower->to, shape));
}

static ir_id read_element(array_lowering *lower, ir_id old, element *at)
{
    const array_facts *facts = lower->facts;
    const ir_value *value = ir_get(facts->proc, old);
    const ir_id array = value->operands[1];
    const int own = value->index - 1;
    if (!facts->shapes[array].on[own])
        return lower_element(lower, array, at);
    per_axis indices = {0};
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
        indices.on[axis] = facts->shapes[array].on[axis] ? at->indices.on[axis] : 0;
    indices.on[own] = lower_element(lower, value->operands[0], at);
    const bool is_pointwise = lower_is_pointwise(lower, value->operands[0], indices.on[own]) ||
                              (at->pointwise_axes & (at->loop ? ~0U : facts->axes[value->operands[0]]));
    const unsigned pointwise_axes = (at->pointwise_axes & facts->axes[array] & ~(1U << own)) | (unsigned)is_pointwise
                                                                                                   << own;
    lower_stand_at(lower, old);
    return inherit(lower, old, lower_element(lower, array, lower_find_element(lower, indices, pointwise_axes, -1)));
}

/* The other results of the same shape come from the same copy of the loop. */
static ir_id run_loop_for_element(array_lowering *lower, ir_id result, element *at)
{
    const array_facts *facts = lower->facts;
    const ir_id wanted = ir_get(facts->proc, result)->operands[0], loop = facts->scopes[wanted];
    element inside = *at;
    inside.loop = loop;
    inside.outer = at;
    inside.made = (map){0};
    const ir_id copy = copy_value(lower, loop, at, IR_SCALAR);
    *map_pair_slot(lower->scratch, &inside.made, loop, 0) = copy;
    int_vec results = {0}, phis = {0};
    GRAPH_EACH (member, &facts->order.members, facts->scopes[result]) {
        const ir_value *other = ir_get(facts->proc, *member);
        if (other->op != IR_RESULT || facts->scopes[other->operands[0]] != loop ||
            !facts_are_equal(&facts->shapes[*member], &facts->shapes[result]))
            continue;
        VEC_PUSH(lower->scratch, &results, *member);
        VEC_PUSH(lower->scratch, &phis, lower_element(lower, other->operands[0], &inside));
    }
    ir_close(lower->to, copy, lower_element(lower, ir_get(facts->proc, loop)->operands[IR_LOOP_EXIT], &inside));
    for (int i = 0; i < results.count; i++) {
        lower_stand_at(lower, results.items[i]);
        const ir_id left = inherit(lower, results.items[i], ir_unary(lower->to, IR_RESULT, phis.items[i]));
        *map_pair_slot(lower->scratch, &at->made, results.items[i], 0) = left;
    }
    return *map_find_pair(&at->made, result, 0);
}

/* A phi takes the levels of indices that differ from level to level. */
static ir_id copy_cycle(array_lowering *lower, ir_id old, element *at)
{
    const array_facts *facts = lower->facts;
    const ir_value *value = ir_get(facts->proc, old);
    ir_location least = IR_SCALAR;
    for (int axis = 0; axis < ARRAYS_MOST_AXES && value->op == IR_PHI; axis++)
        if (facts->shapes[old].on[axis])
            least = ir_wider(least, ir_get(lower->to, at->indices.on[axis])->location);
    const ir_id copy = copy_value(lower, old, at, least);
    *map_pair_slot(lower->scratch, &at->made, old, 0) = copy;
    ir_close(lower->to, copy, lower_element(lower, value->operands[IR_NEXT], at));
    return copy;
}

/* The arm that an index rules out is never built, or each element of a long list of updates would go through them all.
 */
static ir_id select_element(array_lowering *lower, ir_id old, element *at)
{
    const ir_id *x = ir_get(lower->facts->proc, old)->operands;
    const ir_id condition = lower_element(lower, x[0], at);
    if (ir_get(lower->to, condition)->op != IR_CONST)
        return copy_value(lower, old, at, IR_SCALAR);
    return lower_element(lower, x[ir_get(lower->to, condition)->number != 0 ? 1 : 2], at);
}

static bool reads_other_levels(const array_facts *facts, ir_id old)
{
    const ir_value *value = ir_get(facts->proc, old);
    if (value->op == IR_RESULT)
        return facts->is_vertical[facts->scopes[value->operands[0]]];
    return ir_operations[value->op].family == IR_VERTICAL && value->op != IR_SPLICE_BOTTOM &&
           value->op != IR_SPLICE_TOP;
}

/* Whether no earlier pass can have changed the element, and the phi's start is to be read in its place. */
static bool is_untouched(array_lowering *lower, ir_id old, const element *at)
{
    const array_facts *facts = lower->facts;
    if (facts->is_covering[old] && !lower->cautions->is_next_staged[old])
        return true;
    const int own = lower->spells_out && ir_get(facts->proc, old)->op == IR_PHI ? facts_own_axis(facts, old) : -1;
    return own >= 0 && at->indices.on[own] == ir_unary(lower->to, IR_INDEX, lower->copies[facts->scopes[old]]);
}

static ir_id read_stored(array_lowering *lower, ir_id old, element *at)
{
    const array_facts *facts = lower->facts;
    const ir_value *value = ir_get(facts->proc, old);
    const ir_id state = lower_state(lower, old);
    if (is_untouched(lower, old, at))
        return lower_element(lower, value->operands[IR_START], at);
    const int home = value->op == IR_FIELD
                         ? homes_of_piece(&lower->homes, facts, value->index, value->part, lower->scratch)
                         : lower->homes.of[value->op == IR_RESULT ? value->operands[0] : old];
    return lower_read(lower, home, state, at);
}

static ir_id make_element(array_lowering *lower, ir_id old, element *at)
{
    const array_facts *facts = lower->facts;
    const ir_value *value = ir_get(facts->proc, old);
    if (facts_is_stored(facts, old))
        return read_stored(lower, old, at);
    const bool must_be_kept = (at->pointwise_axes & facts->axes[old]) && reads_other_levels(facts, old);
    if ((must_be_kept || facts->is_reread[old]) && facts->order.clusters[old] != at->open_cluster) {
        lower_keep(lower, old);
        return lower_read(lower, lower->kept_homes[old], lower->kept[old], at);
    }
    switch (value->op) {
    case IR_AXIS:
        return at->indices.on[value->index - 1];
    case IR_ELEMENT:
        return read_element(lower, old, at);
    case IR_RESULT:
        return run_loop_for_element(lower, old, at);
    case IR_PHI:
    case IR_CARRY:
        return copy_cycle(lower, old, at);
    case IR_SELECT:
        return select_element(lower, old, at);
    default:
        return copy_value(lower, old, at, IR_SCALAR);
    }
}

ir_id lower_element(array_lowering *lower, ir_id old, element *at)
{
    while (at->loop && !facts_is_within(lower->facts, old, at->loop))
        at = at->outer;
    if (!at->loop && !lower->facts->axes[old])
        return lower_single(lower, old);
    const int *known = map_find_pair(&at->made, old, 0);
    if (known)
        return *known;
    const ir_id made = make_element(lower, old, at);
    return *map_pair_slot(lower->scratch, &at->made, old, 0) = made;
}

/* The back edges of phis and loops are closed when the loop is finished, and those of carries at the very end. */
ir_id lower_single(array_lowering *lower, ir_id old)
{
    if (lower->copies[old])
        return lower->copies[old];
    const ir_value *value = ir_get(lower->facts->proc, old);
    if (value->op == IR_ELEMENT)
        return lower->copies[old] = read_element(lower, old, lower_find_element(lower, (per_axis){0}, 0, -1));
    if (value->op == IR_RESULT)
        lower_finish_loop(lower, lower->facts->scopes[value->operands[0]]);
    const ir_id *starts = value->op == IR_LOOP ? lower_prepare_loop(lower, old) : NULL;
    lower->copies[old] = copy_value(lower, old, NULL, IR_SCALAR);
    if (value->op == IR_LOOP)
        lower_enter_loop(lower, old, starts);
    return lower->copies[old];
}
