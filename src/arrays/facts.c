/* Finds each value's axes, and how each loop must treat the arrays that it changes. */
#include "arrays/facts.h"

#include <string.h>

enum { DIMENSIONS = 1024, MOST_RECOMPUTED_COST = 16, MOST_CONJUNCTS = 16 };

bool arrays_is_axis(const ir_argument *argument, int dimension, bool rolls_constants)
{
    if (argument->table_rank)
        return false;
    const bool may_roll = rolls_constants && !argument->is_list && argument->dims.count <= ARRAYS_MOST_AXES;
    const ir_extent extent = ir_extent_of(argument, dimension);
    return extent.kind != IR_EXTENT_CONSTANT || (may_roll && extent.count >= ARRAYS_LONG);
}

int arrays_count_pieces(const ir_proc *proc, int argument)
{
    const ir_argument *field = &proc->arguments.items[argument];
    int count = 1;
    for (int i = 0; i < field->dims.count; i++)
        count *= arrays_is_axis(field, i, proc->rolls_constants) ? 1 : field->dims.items[i];
    return count;
}

int facts_length_of(const ir_value *extent)
{
    return extent->op == IR_CONST       ? (int)extent->number
           : extent->op == IR_TABLE_LEN ? -(extent->index * DIMENSIONS + extent->part)
                                        : 0;
}

ir_id facts_length_value(ir_proc *proc, int length)
{
    return length > 0 ? ir_const(proc, IR_INT, length)
                      : ir_leaf(proc, IR_TABLE_LEN, IR_INT, IR_SCALAR, -length / DIMENSIONS, -length % DIMENSIONS);
}

int facts_renumber_length(int length, const int *arguments)
{
    return length >= 0 ? length : -(arguments[-length / DIMENSIONS] * DIMENSIONS + -length % DIMENSIONS);
}

per_axis facts_argument_shape(const array_facts *facts, int argument)
{
    const ir_argument *field = &facts->proc->arguments.items[argument];
    per_axis shape = {0};
    for (int i = 0; i < field->dims.count; i++) {
        const ir_extent extent = ir_extent_like(facts->proc, argument, i);
        if (arrays_is_axis(field, i, facts->proc->rolls_constants))
            shape.on[field->dims.count - 1 - i] =
                extent.kind == IR_EXTENT_CONSTANT ? extent.count : -(extent.argument * DIMENSIONS + extent.dimension);
    }
    return shape;
}

bool facts_are_equal(const per_axis *a, const per_axis *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static per_axis shape_of(const array_facts *facts, const ir_value *value)
{
    if (value->op == IR_FIELD)
        return facts_argument_shape(facts, value->index);
    per_axis shape = {0};
    for (int i = 0; i < value->operand_count; i++)
        for (int axis = 0; axis < ARRAYS_MOST_AXES && facts->axes[value->operands[i]]; axis++)
            if (facts->shapes[value->operands[i]].on[axis])
                shape.on[axis] = facts->shapes[value->operands[i]].on[axis];
    if (value->op == IR_AXIS)
        shape.on[value->index - 1] = facts_length_of(ir_get(facts->proc, value->operands[0]));
    if (value->op == IR_ELEMENT) /* its index may be another axis of the same length */
        shape.on[value->index - 1] = facts->shapes[value->operands[0]].on[value->index - 1];
    return shape;
}

static void find_shapes(array_facts *facts)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (ir_id id = 1; id < facts->proc->values.count; id++) {
            if (!facts->is_live[id])
                continue;
            facts->shapes[id] = shape_of(facts, ir_get(facts->proc, id));
            const unsigned char before = facts->axes[id];
            for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
                facts->axes[id] |= (unsigned char)((facts->shapes[id].on[axis] != 0) << axis);
            has_grown |= facts->axes[id] != before;
        }
    }
}

bool facts_is_stored(const array_facts *facts, ir_id id)
{
    const ir_value *value = ir_get(facts->proc, id);
    if (value->op == IR_RESULT)
        value = ir_get(facts->proc, value->operands[0]);
    return facts->axes[id] &&
           (value->op == IR_FIELD || (value->op == IR_PHI && facts->keeps_arrays[value->operands[IR_PHI_LOOP]]));
}

static bool find_pins(const array_facts *facts, ir_id condition, per_axis *pins, int depth)
{
    const ir_value *test = ir_get(facts->proc, condition);
    if (!facts->axes[condition] || depth > MOST_CONJUNCTS)
        return false;
    if (test->op == IR_AND) {
        const bool has_first = find_pins(facts, test->operands[0], pins, depth + 1);
        return find_pins(facts, test->operands[1], pins, depth + 1) || has_first;
    }
    for (int i = 0; i < 2 && test->op == IR_EQ; i++) {
        const ir_value *axis = ir_get(facts->proc, test->operands[i]);
        if (axis->op == IR_AXIS && !facts->axes[test->operands[!i]]) {
            pins->on[axis->index - 1] = test->operands[!i];
            return true;
        }
    }
    return false;
}

/* The builder writes a select of bools with a constant arm as logic, and such an update is then a whole new array. */
bool facts_is_update(const array_facts *facts, ir_id id, per_axis *pins)
{
    const ir_value *value = ir_get(facts->proc, id);
    *pins = (per_axis){0};
    return value->op == IR_SELECT && find_pins(facts, value->operands[0], pins, 0);
}

bool facts_is_within(const array_facts *facts, ir_id id, ir_id loop)
{
    while (id && id != loop)
        id = facts->scopes[id];
    return id == loop;
}

ir_id facts_written_index(const array_facts *facts, ir_id phi, int axis)
{
    ir_id index = 0;
    for (ir_id link = ir_get(facts->proc, phi)->operands[IR_NEXT]; link != phi;) {
        const ir_value *value = ir_get(facts->proc, link);
        per_axis pins;
        if (facts_is_update(facts, link, &pins)) {
            link = value->operands[2];
        } else if (value->op == IR_RESULT && facts->scopes[link] == facts->scopes[phi]) {
            pins.on[axis] = facts_written_index(facts, value->operands[0], axis);
            link = ir_get(facts->proc, value->operands[0])->operands[IR_START];
        } else {
            return 0;
        }
        if (!pins.on[axis] || (index && pins.on[axis] != index))
            return 0;
        index = pins.on[axis];
    }
    return index;
}

static void keep_in_loops(array_facts *facts, ir_id loop)
{
    for (; loop && !facts->keeps_arrays[loop]; loop = facts->scopes[loop])
        facts->keeps_arrays[loop] = true;
}

/* A loop whose elements never meet can run for each by itself, which keeps that element near. It then repeats what they
 * share, so it does that only where the shared work is the smaller part, or where it must. */
static void find_keeping_loops(array_facts *facts)
{
    const ir_proc *proc = facts->proc;
    int64_t *shared_excess = ARENA_ARRAY(facts->scratch, int64_t, proc->values.count);
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        per_axis pins;
        if (!facts->is_live[id])
            continue;
        if (value->op == IR_ELEMENT && facts->axes[value->operands[1]])
            keep_in_loops(facts, facts->scopes[value->operands[1]]);
        if (facts_is_update(facts, id, &pins))
            keep_in_loops(facts, facts->scopes[id]);
        for (ir_id loop = facts->scopes[id]; loop; loop = facts->scopes[loop])
            shared_excess[loop] += facts->axes[id] ? -ir_op_cost(value->op) : ir_op_cost(value->op);
    }
    for (ir_id loop = 1; loop < proc->values.count; loop++)
        if (shared_excess[loop] > 0 && !facts->is_pointwise[loop])
            keep_in_loops(facts, loop);
}

static bool counts_through(const array_facts *facts, const ir_value *loop, int length)
{
    const ir_value *start = ir_get(facts->proc, loop->operands[IR_START]);
    const ir_value *exit = ir_get(facts->proc, loop->operands[IR_LOOP_EXIT]);
    return loop->index == 1 && start->op == IR_CONST && start->number == 0 && exit->op == IR_CONST &&
           exit->number == 0 && facts_length_of(ir_get(facts->proc, loop->operands[IR_LOOP_END])) == length;
}

static bool is_counter(const array_facts *facts, ir_id id, ir_id loop)
{
    return ir_get(facts->proc, id)->op == IR_INDEX && ir_get(facts->proc, id)->operands[0] == loop;
}

int facts_own_axis(const array_facts *facts, ir_id phi)
{
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
        if (facts->shapes[phi].on[axis] && is_counter(facts, facts_written_index(facts, phi, axis), facts->scopes[phi]))
            return axis;
    return -1;
}

/* `strays` counts each value's uses, other than reads at the counter of its own loop. */
static bool is_covering(const array_facts *facts, ir_id phi, const int *strays)
{
    const ir_value *value = ir_get(facts->proc, phi);
    const ir_id loop = value->operands[IR_PHI_LOOP];
    int axis = 0;
    while (!facts->shapes[phi].on[axis])
        axis++;
    if (facts->axes[phi] != 1 << axis || value->operands[IR_NEXT] == phi ||
        !counts_through(facts, ir_get(facts->proc, loop), facts->shapes[phi].on[axis]))
        return false;
    per_axis pins;
    ir_id link = value->operands[IR_NEXT];
    while (strays[link] == 1 && facts_is_update(facts, link, &pins) && is_counter(facts, pins.on[axis], loop))
        link = ir_get(facts->proc, link)->operands[2];
    return link == phi && strays[phi] == 1;
}

static void find_covering(array_facts *facts)
{
    const ir_proc *proc = facts->proc;
    int *strays = ARENA_ARRAY(facts->scratch, int, proc->values.count);
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        for (int i = 0; facts->is_live[id] && value->op != IR_RESULT && i < value->operand_count; i++) {
            const ir_id used = value->operands[i];
            strays[used] += value->op != IR_ELEMENT || facts->axes[id] ||
                            !is_counter(facts, value->operands[0], facts->scopes[used]);
        }
    }
    for (ir_id id = 1; id < proc->values.count; id++)
        facts->is_covering[id] =
            ir_get(proc, id)->op == IR_PHI && facts_is_stored(facts, id) && is_covering(facts, id, strays);
}

/* An element that is read within two loops would be computed once for each pass of the outer one. */
static void find_reread(array_facts *facts)
{
    const ir_proc *proc = facts->proc;
    int *costs = ARENA_ARRAY(facts->scratch, int, proc->values.count);
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        per_axis pins;
        if (facts->axes[id] && !facts_is_stored(facts, id) && !facts_is_update(facts, id, &pins)) {
            costs[id] = ir_op_cost(value->op);
            for (int i = 0; i < value->operand_count; i++)
                costs[id] = min_int(costs[id] + costs[value->operands[i]], 2 * MOST_RECOMPUTED_COST);
        }
        if (!facts->is_live[id] || value->op != IR_ELEMENT)
            continue;
        const ir_id read = value->operands[1], home = facts->scopes[read];
        int depth = 0;
        for (ir_id loop = facts->scopes[id]; loop && loop != home; loop = facts->scopes[loop])
            depth++;
        const int axis_count = __builtin_popcount(facts->axes[read]);
        facts->is_reread[read] |=
            costs[read] > MOST_RECOMPUTED_COST && depth > axis_count && !facts->is_pointwise[home];
    }
}

static bool refuse(const array_facts *facts, ir_id id, arrays_fault *fault, const char *message, const char *hint)
{
    *fault = (arrays_fault){ir_get(facts->proc, id)->site, message, hint};
    return false;
}

static bool check_sweeps_and_loops(const array_facts *facts, arrays_fault *fault)
{
    const ir_proc *proc = facts->proc;
    const int *clusters = facts->order.clusters;
    bool *carries_array = ARENA_ARRAY(facts->scratch, bool, proc->values.count); /* by cluster */
    bool *is_sweep = ARENA_ARRAY(facts->scratch, bool, proc->values.count);
    for (ir_id id = 1; id < proc->values.count; id++) {
        is_sweep[clusters[id]] |= facts->is_live[id] && ir_get(proc, id)->op == IR_CARRY;
        carries_array[clusters[id]] |= facts->axes[id] && ir_get(proc, id)->op == IR_CARRY;
    }
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        facts->is_reread[id] &= !is_sweep[clusters[id]];
        if (value->op == IR_PHI && facts_is_stored(facts, id) && facts->is_pointwise[facts->scopes[id]])
            return refuse(
                facts, facts->scopes[id], fault,
                "this loop changes single elements of an array whose length comes at run time, so the levels "
                "cannot leave it one by one, nor may a sweep's carry pass through it",
                "put the loop around the sweep, or make its bounds and 'break' the same for the whole column");
        const bool is_read = facts->is_live[id] && value->op == IR_ELEMENT && facts->axes[value->operands[1]];
        for (ir_id whole = id; is_read && whole; whole = facts->scopes[whole])
            if (carries_array[clusters[whole]])
                return refuse(facts, id, fault,
                              "the length of this sweep's carry comes at run time, so its next value cannot depend on "
                              "single elements of it",
                              "write a loop over the elements, with the sweep inside it");
    }
    return true;
}

bool facts_find(array_facts *facts, arrays_fault *fault)
{
    const ir_proc *proc = facts->proc;
    arena *scratch = facts->scratch;
    const int count = proc->values.count;
    facts->is_live = ir_find_live(proc, scratch);
    facts->scopes = ir_find_scopes(proc, facts->is_live, scratch);
    facts->order = ir_find_order(proc, facts->is_live, facts->scopes, scratch);
    facts->is_vertical = ir_find_vertical_loops(proc, facts->is_live, facts->scopes, scratch);
    facts->is_pointwise = ir_find_pointwise_loops(proc, facts->is_live, facts->scopes, facts->order.clusters, scratch);
    facts->shapes = ARENA_ARRAY(scratch, per_axis, count);
    facts->axes = ARENA_ARRAY(scratch, unsigned char, count);
    facts->keeps_arrays = ARENA_ARRAY(scratch, bool, count);
    facts->is_covering = ARENA_ARRAY(scratch, bool, count);
    facts->is_reread = ARENA_ARRAY(scratch, bool, count);
    find_shapes(facts);
    find_keeping_loops(facts);
    find_covering(facts);
    find_reread(facts);
    return check_sweeps_and_loops(facts, fault);
}
