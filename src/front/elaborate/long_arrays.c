#include "front/elaborate/long_arrays.h"

#include "arrays/arrays.h"
#include "front/elaborate/errors.h"
#include "front/elaborate/expressions.h"
#include "front/elaborate/extents.h"
#include "front/elaborate/values.h"

value *long_repeat(elaborator *e, ast_declaration *labels, value *element, ir_id extent, source_span where)
{
    if (!element)
        return NULL;
    if (value_element(element)->kind != VALUE_SINGLE) {
        error_at(e, where, "an array whose length comes at run time holds numbers or bools, but this is %s",
                 value_describe(e, value_element(element)));
        return error_hint(e, "make it a struct of arrays");
    }
    if (value_rank(element) >= ARRAYS_MOST_AXES)
        return error_limit(e, where, "the number of dimensions from one whose length comes at run time",
                           ARRAYS_MOST_AXES);
    value *array = value_repeat(e, labels, element, 1);
    if (array)
        array->extent = extent;
    return array;
}

static value *argument_from(elaborator *e, int argument, int dim, value *blank, ast_declaration *const *labels,
                            int *part)
{
    const ir_argument *field = &e->proc->arguments.items[argument];
    if (dim == field->dims.count && field->intent != IR_OUT)
        return value_plain(e, ir_field(e->proc, argument, (*part)++), field->type, field->location);
    /* The first elaboration has shown that every element is assigned, which a loop cannot. */
    if (dim == field->dims.count)
        return e->rolls_constants ? value_plain(e, blank->single.id, field->type, field->location) : blank;
    const bool is_axis = arrays_is_axis(field, dim, e->rolls_constants);
    const int count = is_axis ? 1 : field->dims.items[dim];
    value **items = value_items(e, count);
    for (int i = 0; i < count; i++)
        items[i] = argument_from(e, argument, dim + 1, blank, labels, part);
    return is_axis ? long_repeat(e, labels[dim], items[0], ir_extent_value(e->proc, argument, dim), field->span)
                   : value_compound(e, VALUE_ARRAY, labels[dim], items, count);
}

value *long_argument(elaborator *e, int argument, value *blank, ast_declaration *const *labels)
{
    return blank ? argument_from(e, argument, 0, value_element(blank), labels, &(int){0}) : NULL;
}

bool long_is_within(const value *x)
{
    bool is_within = value_is_long(x);
    for (int i = 0; value_is_compound(x) && i < (x->kind == VALUE_ARRAY ? 1 : x->count); i++)
        is_within |= long_is_within(x->items[i]);
    return is_within;
}

static bool has_constant_length(const elaborator *e, const value *array)
{
    return !array->extent || ir_get(e->proc, array->extent)->op == IR_CONST;
}

value *long_length(elaborator *e, const value *array)
{
    if (!array->extent)
        return value_constant(e, IR_INT, array->count);
    return value_of(e, (cell){.id = array->extent, .type = IR_INT, .is_constant = has_constant_length(e, array)});
}

bool long_leads(const elaborator *e, const value *a, const value *b)
{
    return has_constant_length(e, a) && (!has_constant_length(e, b) || (a->extent && !b->extent));
}

static ir_id add(elaborator *e, ir_op op, ir_type type, ir_id first, ir_id second, int rank)
{
    return cell_emit(e, op, type, (ir_id[]){first, second}, ir_op_arity(op), rank);
}

static ir_id axis_of(elaborator *e, ir_id extent, int rank)
{
    return add(e, IR_AXIS, IR_INT, extent, 0, rank);
}

typedef struct {
    cell index;
    int rank;
    source_span where;
} reading;

static ir_id element_of(elaborator *e, const reading *job, ir_id id, ir_type type)
{
    const ir_value *whole = ir_get(e->proc, id);
    return whole->operand_count || whole->op == IR_FIELD ? add(e, IR_ELEMENT, type, job->index.id, id, job->rank) : id;
}

static value *read_leaf(elaborator *e, value *const *leaves, void *context)
{
    const reading *job = context;
    cell x = leaves[0]->single;
    if (!cell_join(e, &x, &job->index, job->where))
        return NULL;
    x.id = element_of(e, job, x.id, x.type);
    x.final = x.final && job->index.is_constant ? element_of(e, job, x.final, x.type) : 0;
    e->tally.cost += COST_OF_CALL;
    return value_of(e, x);
}

/* A counter that runs within the array needs no clamp. */
static bool is_in_range(const elaborator *e, ir_id index, ir_id extent)
{
    const ir_value *counter = ir_get(e->proc, index), *length = ir_get(e->proc, extent);
    if (counter->op != IR_INDEX)
        return counter->op == IR_CONST && counter->number == 0;
    const ir_value *loop = ir_get(e->proc, counter->operands[0]);
    const ir_value *start = ir_get(e->proc, loop->operands[IR_START]),
                   *end = ir_get(e->proc, loop->operands[IR_LOOP_END]);
    return loop->index > 0 && start->op == IR_CONST && start->number >= 0 &&
           (end == length || (end->op == IR_CONST && length->op == IR_CONST && end->number <= length->number));
}

static cell clamped(elaborator *e, const value *array, const value *index)
{
    cell within = index->single;
    if (is_in_range(e, within.id, array->extent))
        return within;
    const ir_id last = ir_binary(e->proc, IR_SUB, array->extent, ir_const(e->proc, IR_INT, 1));
    within.id = ir_binary(e->proc, IR_MIN, ir_binary(e->proc, IR_MAX, within.id, ir_const(e->proc, IR_INT, 0)), last);
    return within;
}

static value *read_at(elaborator *e, value *array, cell index, source_span where)
{
    return value_map(e, array->items, 1, read_leaf, &(reading){index, value_rank(array), where}, where);
}

value *long_read(elaborator *e, value *array, const value *index, source_span where)
{
    return read_at(e, array, clamped(e, array, index), where);
}

cell long_index_test(elaborator *e, const value *array, const value *index)
{
    cell test = cell_neutral(IR_BOOL);
    cell_join(e, &test, &index->single, (source_span){0});
    test.is_constant = false;
    test.id = ir_binary(e->proc, IR_EQ, axis_of(e, array->extent, value_rank(array)), clamped(e, array, index).id);
    e->tally.cost += COST_OF_CALL;
    return test;
}

bool long_may_become(const elaborator *e, const value *list)
{
    return e->rolls_constants && list->kind == VALUE_ARRAY && !list->extent && list->count >= ARRAYS_LONG;
}

/* To choose among different fields would cost each element as much as the whole list. */
static value *merge_cells(elaborator *e, value **choices, int count, ir_id axis, source_span where)
{
    cell merged = choices[0]->single;
    ir_id *operands = ARENA_ARRAY(e->memory, ir_id, count + 1);
    operands[0] = axis;
    for (int i = 0; i < count; i++) {
        const cell *x = &choices[i]->single;
        operands[i + 1] = x->id;
        const bool has_same_gaps = x->gaps[END_BOTTOM].count == merged.gaps[END_BOTTOM].count &&
                                   x->gaps[END_TOP].count == merged.gaps[END_TOP].count;
        if (!has_same_gaps || (x->id != merged.id && ir_get(e->proc, x->id)->location != IR_SCALAR))
            return error_at(e, where, "these elements are different fields, which a long array cannot hold");
        cell_join(e, &merged, x, where);
        merged.stamp = max_int(merged.stamp, x->stamp);
    }
    e->steps += count / 4;
    merged.id = cell_emit(e, IR_PICK, merged.type, operands, count + 1, 0);
    merged.is_constant &= ir_get(e->proc, merged.id)->op == IR_CONST;
    merged.is_blank = false;
    merged.paths = PATHS_ALL;
    merged.final = 0;
    return value_of(e, merged);
}

static value *merge(elaborator *e, value **choices, int count, ir_id axis, source_span where)
{
    const value *first = choices[0];
    if (first->kind == VALUE_SINGLE)
        return merge_cells(e, choices, count, axis, where);
    if (first->kind != VALUE_ARRAY)
        return error_at(e, where, "a long array cannot hold %s", value_describe(e, first));
    value **items = value_items(e, first->count), **parts = value_items(e, count);
    for (int position = 0; position < first->count; position++) {
        for (int i = 0; i < count; i++)
            parts[i] = choices[i]->items[position];
        items[position] = merge(e, parts, count, axis, where);
    }
    return value_like(e, first, first->declaration, items);
}

value *long_from_list(elaborator *e, value *list, source_span where)
{
    const ir_id extent = ir_const(e->proc, IR_INT, list->count);
    value *element = merge(e, list->items, list->count, axis_of(e, extent, value_rank(list)), where);
    return long_repeat(e, list->declaration, element, extent, where);
}

value *long_picked_from(elaborator *e, value *list, ir_id extent, source_span where)
{
    value *index = value_plain(e, axis_of(e, extent, value_rank(list)), IR_INT, IR_SCALAR);
    return long_repeat(e, list->declaration, index_read(e, list, index, where), extent, where);
}

static value *as_list(elaborator *e, value *array, int count, source_span where)
{
    value **items = value_items(e, count);
    for (int i = 0; i < count; i++)
        items[i] = read_at(e, array, value_constant(e, IR_INT, i)->single, where);
    return value_compound(e, VALUE_ARRAY, array->declaration, items, count);
}

static const char *describe_length(elaborator *e, const value *array)
{
    const ir_value *length = ir_get(e->proc, long_length(e, array)->single.id);
    if (length->op == IR_CONST)
        return arena_printf(e->memory, "the length %d", (int)length->number);
    return arena_printf(e->memory, "the extent %d of '%s'", length->part, e->proc->arguments.items[length->index].name);
}

value *long_match(elaborator *e, value *x, const value *like, source_span where)
{
    if (!x || x->kind != VALUE_ARRAY || like->kind != VALUE_ARRAY || x->extent == like->extent)
        return x;
    const ir_id own = long_length(e, x)->single.id, other = long_length(e, like)->single.id;
    const char *own_name = describe_length(e, x), *other_name = describe_length(e, like);
    if (!extent_require_equal(e, own, other, own_name, other_name, where))
        return NULL;
    if (!like->extent)
        return as_list(e, x, like->count, where);
    const cell axis = {.id = axis_of(e, other, value_rank(x)), .type = IR_INT, .is_constant = true};
    if (x->extent)
        return long_repeat(e, x->declaration, read_at(e, x, axis, where), other, where);
    return has_constant_length(e, like) ? long_from_list(e, x, where) : long_picked_from(e, x, other, where);
}

static ir_id add_loop(elaborator *e, ir_id extent)
{
    ir_id bounds[] = {ir_const(e->proc, IR_INT, 0), extent, 0};
    const ir_id loop = ir_add(
        e->proc, (ir_value){.op = IR_LOOP, .location = IR_COLUMN, .operands = bounds, .operand_count = 3, .index = 1});
    ir_close(e->proc, loop, ir_const(e->proc, IR_BOOL, false));
    e->tally.cost += COST_OF_LOOP;
    return loop;
}

/* The sum starts from -0, since that plus a number is that number, to the bit. */
static value *sum_leaf(elaborator *e, value *const *leaves, void *context)
{
    const value *array = context;
    cell x = leaves[0]->single;
    const ir_id loop = add_loop(e, array->extent);
    const reading terms = {.index = {.id = ir_unary(e->proc, IR_INDEX, loop)}, .rank = value_rank(array)};
    ir_offer_name(e->proc, terms.index.id, "component");
    const ir_id term = element_of(e, &terms, x.id, x.type);
    ir_id operands[] = {ir_const(e->proc, x.type, -0.0), 0, loop};
    const ir_id phi = ir_add(e->proc, (ir_value){.op = IR_PHI,
                                                 .type = x.type,
                                                 .location = ir_get(e->proc, term)->location,
                                                 .operands = operands,
                                                 .operand_count = COUNT_OF(operands)});
    ir_close(e->proc, phi, ir_binary(e->proc, IR_ADD, phi, term));
    x.id = ir_unary(e->proc, IR_RESULT, phi);
    x.is_constant = false;
    x.final = 0;
    return value_of(e, x);
}

value *long_sum(elaborator *e, value *array, source_span where)
{
    value *numbers = value_operate(e, IR_NONE, "sum", &array, where);
    return numbers ? value_map(e, numbers->items, 1, sum_leaf, numbers, where) : NULL;
}
