/* `over range`. The block assigns outer variables as it would on a shorter column, and only when it ends is each of
 * them confined to the range. So the block never reads a level that the range has masked. */
#include "front/elaborate/ranges.h"

#include <math.h>

#include "front/elaborate/errors.h"
#include "front/elaborate/expressions.h"
#include "front/elaborate/region.h"
#include "front/elaborate/results.h"
#include "front/elaborate/values.h"
#include "front/elaborate/variables.h"

const level_range *range_switch(elaborator *e, const level_range *range)
{
    const level_range *before = e->range;
    e->range = range;
    e->proc->range = range ? range->number : 0;
    return before;
}

static ir_id level_in_column(ir_proc *proc, ir_location location)
{
    return ir_leaf(proc, IR_LEVEL, IR_INT, location, 0, 0);
}

value *range_level(elaborator *e, ir_location location)
{
    const level_range *range = e->range;
    if (!range && !ir_has_levels(location))
        return value_plain(e, ir_leaf(e->proc, IR_LEVELS, IR_INT, IR_SCALAR, 0, 0), IR_INT, IR_SCALAR);
    if (!range)
        return value_plain(e, level_in_column(e->proc, location), IR_INT, location);
    cell level = range->bounds;
    level.location = ir_wider(location, IR_COLUMN);
    level.id = ir_has_levels(location) ? ir_binary(e->proc, IR_SUB, level_in_column(e->proc, location), range->first)
                                       : range->cells;
    return value_of(e, level);
}

bool range_is_level(elaborator *e, ir_id id, ir_location location)
{
    const ir_id level = level_in_column(e->proc, location);
    const ir_value *x = ir_get(e->proc, id);
    return id == level || (e->range && x->op == IR_SUB && x->operands[0] == level && x->operands[1] == e->range->first);
}

/* Every test of a level has the form `level + constant` against `first` or `last`, which the planner can follow. */
static ir_id is_within(ir_proc *proc, const level_range *range, ir_location location)
{
    if (!ir_has_levels(location))
        return range->has_cells;
    const ir_id level = level_in_column(proc, location);
    const ir_id cell_below = ir_binary(proc, IR_SUB, level, ir_const(proc, IR_INT, location == IR_FACE));
    ir_id holds = range->has_cells;
    if (!range->shares_end[END_BOTTOM])
        holds = ir_binary(proc, IR_AND, holds, ir_binary(proc, IR_GE, level, range->first));
    if (!range->shares_end[END_TOP])
        holds = ir_binary(proc, IR_AND, holds, ir_binary(proc, IR_LE, cell_below, range->last));
    return holds;
}

ir_id range_runs(elaborator *e, const level_range *range, ir_location location)
{
    ir_proc *proc = e->proc;
    const ir_id own =
        ir_binary(proc, IR_AND, is_within(proc, range, location), ir_unary(proc, IR_NOT, range->is_short));
    return range->outer ? ir_binary(proc, IR_AND, range_runs(e, range->outer, location), own) : own;
}

void range_note_rolled_element(elaborator *e)
{
    for (const level_range *range = e->range; range; range = range->outer)
        e->ranges.items[range->number - 1]->sets_rolled_element = true;
}

static value *check_outer_leaf(elaborator *e, value *const *leaves, void *context)
{
    const ast_expr *expr = context;
    for (int end = 0; end < END_COUNT && leaves[0]->kind == VALUE_SINGLE; end++) {
        const gap missing = leaves[0]->single.gaps[end];
        const cause why = e->causes.items[missing.cause];
        if (!missing.count || why.range_depth == range_depth(e))
            continue;
        error_at(e, expr->span, "'%s' comes from outside the range, so it must be defined on all its levels",
                 error_quote(e, expr->span));
        error_note(e, why.span, "'%s' leaves levels undefined here", why.name);
        return error_hint(e, "compute it inside the block, or supply those levels with 'fill(x, 0)'");
    }
    return leaves[0];
}

value *range_check_read(elaborator *e, value *x, const ast_expr *expr)
{
    return e->range ? value_map(e, &x, 1, check_outer_leaf, (void *)expr, expr->span) : x;
}

typedef struct {
    const level_range *range;
    cell mask;
    source_span where;
    const char *what; /* that the result reaches */
} merger;

static ir_id select_between(elaborator *e, ir_type type, ir_id condition, ir_id then, ir_id otherwise)
{
    return cell_emit(e, IR_SELECT, type, (ir_id[]){condition, then, otherwise}, 3, 0);
}

static bool picks_element(const ir_proc *proc, ir_id condition, int depth)
{
    enum { MOST_CONJUNCTS = 8 };
    const ir_value *test = ir_get(proc, condition);
    if (test->op == IR_AND && depth < MOST_CONJUNCTS)
        return picks_element(proc, test->operands[0], depth + 1) || picks_element(proc, test->operands[1], depth + 1);
    return test->op == IR_EQ &&
           (ir_get(proc, test->operands[0])->op == IR_AXIS || ir_get(proc, test->operands[1])->op == IR_AXIS);
}

/* If `updated` is the long array `old` with some elements replaced, the same with each replaced only where `runs`
 * holds; and otherwise 0. Each then stays one store, where a select of the whole array would be a loop. */
static ir_id confine_elements(elaborator *e, const level_range *range, ir_id updated, ir_id old, ir_id runs)
{
    int_vec updates = {0};
    for (; updated != old; updated = ir_get(e->proc, updated)->operands[2]) {
        if (ir_get(e->proc, updated)->op != IR_SELECT ||
            !picks_element(e->proc, ir_get(e->proc, updated)->operands[0], 0))
            return 0;
        VEC_PUSH(e->memory, &updates, updated);
    }
    ir_id confined = updates.count > 0 ? old : 0;
    while (updates.count > 0) {
        const ir_value update = *ir_get(e->proc, VEC_POP(&updates));
        for (int i = 0; i < 2; i++) /* they now leave the block in the update's place */
            VEC_PUSH(e->memory, &e->ranges.items[range->number - 1]->results, update.operands[i]);
        confined = select_between(e, update.type, ir_binary(e->proc, IR_AND, runs, update.operands[0]),
                                  update.operands[1], confined);
    }
    return confined;
}

static value *merge_leaf(elaborator *e, value *const *leaves, void *context)
{
    const merger *job = context;
    if (leaves[0]->kind != VALUE_SINGLE)
        return leaves[0];
    const cell *inside = &leaves[0]->single, *outside = &leaves[1]->single;
    cell result = *inside;
    if (!cell_join(e, &result, outside, job->where) || !cell_join(e, &result, &job->range->bounds, job->where))
        return NULL;
    const ir_id old = cell_id_as(e, outside, result.type);
    ir_id if_short = result.type == IR_REAL ? ir_const(e->proc, IR_REAL, NAN) : old;
    if (job->mask.id)
        if_short = select_between(e, result.type, job->mask.id, if_short, old);
    const ir_id within = is_within(e->proc, job->range, result.location), is_short = job->range->is_short;
    const ir_id elements = confine_elements(e, job->range, inside->id, old,
                                            ir_binary(e->proc, IR_AND, within, ir_unary(e->proc, IR_NOT, is_short)));
    if (!elements)
        result.id =
            select_between(e, result.type, within, select_between(e, result.type, is_short, if_short, inside->id), old);
    else if (result.type == IR_REAL)
        result.id = select_between(e, result.type, ir_binary(e->proc, IR_AND, within, is_short), if_short, elements);
    else
        result.id = elements;
    result.final = 0;
    tally_sign(e, job->where, (int)result.location * 4 + (int)result.type);
    return value_of(e, result);
}

value *range_merge(elaborator *e, const level_range *range, const cell *condition, value *inside, value *outside,
                   source_span where)
{
    return value_map(e, (value *[]){inside, outside}, 2, merge_leaf, &(merger){range, *condition, where, NULL}, where);
}

static value *note_result(elaborator *e, value *const *leaves, void *context)
{
    const merger *job = context;
    if (leaves[0]->kind != VALUE_SINGLE)
        return leaves[0];
    if (error_if_undefined(e, &leaves[0]->single, job->where, job->what))
        return NULL;
    VEC_PUSH(e->memory, &e->ranges.items[job->range->number - 1]->results, leaves[0]->single.id);
    return leaves[0];
}

/* The leaves are a variable's value after the block and before it. */
static value *confine_leaf(elaborator *e, value *const *leaves, void *context)
{
    if (leaves[0]->kind != VALUE_SINGLE || leaves[0]->single.stamp == leaves[1]->single.stamp)
        return leaves[0];
    return note_result(e, leaves, context) ? merge_leaf(e, leaves, context) : NULL;
}

static void confine_variables(elaborator *e, const level_range *range, const region *block)
{
    VEC_EACH (logged, &block->changes) {
        variable *changed = logged->variable;
        merger job = {range, .where = block->span,
                      .what = arena_printf(e->memory, "'%s', which outlasts the range", changed->name)};
        value *result = NULL;
        if (!logged->is_poisoned && mask_combine(e, changed->mask_depth, &job.mask, block->span))
            result = value_map(e, (value *[]){logged->final, logged->initial}, 2, confine_leaf, &job, block->span);
        naming_offer(e, result, changed->name, NAMING_DECLARED);
        /* After an error it still counts as changed, so that a loop's next trial pass knows that it varies. */
        region_assign(e, changed, result ? result : logged->final, !result);
    }
}

/* What a `return` gives is merged when the function ends, with what the later ones give. */
static void note_returns(elaborator *e, level_range *range, int first, source_span where)
{
    const frame *function = e->frame;
    if (first < function->returns.count)
        mask_combine(e, function->mask_base, &range->outer_mask, where);
    for (int i = first; i < function->returns.count; i++) {
        const reached_return *reached = &function->returns.items[i];
        merger job = {range, .where = reached->span, .what = "the result, which outlasts the range"};
        value_map(e, &reached->value, 1, note_result, &job, reached->span);
        if (reached->mask.id)
            VEC_PUSH(e->memory, &range->results, reached->mask.id);
    }
}

/* A `break` has left the block, and now leaves the loop around it, where the block ran. */
static void pass_on_break(elaborator *e, level_range *range, const region *block, cell staying)
{
    cell leaving = staying;
    leaving.id = range_runs(e, range, staying.location);
    if (!block->exit) {
        const cell reached = mask_not(e, &staying);
        VEC_PUSH(e->memory, &range->results, reached.id);
        mask_and(e, &leaving, &reached, block->span);
    }
    if (!branch_check_control(e, &leaving, block->span, "a 'break'"))
        return;
    mask_push(e, leaving, 0);
    loop_break(e, block->span);
    e->masks.count--;
}

static bool evaluate_bound(elaborator *e, const ast_expr *expr, cell *bound)
{
    const value *x = expression_evaluate(e, expr);
    if (!x)
        return false;
    if (x->kind == VALUE_SINGLE && x->single.type == IR_INT && !ir_has_levels(x->single.location)) {
        *bound = x->single;
        return region_check_vertical(e, bound, "over range", expr->span);
    }
    error_at(e, expr->span, "a bound of 'over range' must be one int for a column, but this is %s",
             value_describe(e, x));
    if (x->kind == VALUE_SINGLE)
        error_hint(e, ir_has_levels(x->single.location)
                          ? "'first_level(c)' and 'last_level(c)' find where a condition holds"
                          : "'int(x)' truncates a real, and an argument is an int only as 'in n: int column'");
    return false;
}

/* After an error a bound is 0, so that the block still shows what it assigns. */
static void evaluate_bounds(elaborator *e, const ast_expr *head, cell *bounds)
{
    const int count = head->items.count;
    bounds[END_BOTTOM] = bounds[END_TOP] = value_constant(e, IR_INT, 0)->single;
    if (count < 1 || count > 2 || head->items.items[0]->kind == EXPR_NAMED ||
        VEC_LAST(&head->items)->kind == EXPR_NAMED) {
        error_at(e, head->span,
                 "write 'over range(a, b)' for the cells a to b - 1, or 'over range(n)' for the lowest n");
        return;
    }
    for (int i = 0; i < count; i++)
        evaluate_bound(e, head->items.items[i], &bounds[END_COUNT - count + i]);
}

static ir_id named(ir_proc *proc, ir_id id, const char *name)
{
    ir_offer_name(proc, id, name);
    return id;
}

static level_range *make_range(elaborator *e, const cell *bounds, source_span where)
{
    ir_proc *proc = e->proc;
    level_range *range = ARENA_NEW(e->memory, level_range);
    VEC_PUSH(e->memory, &e->ranges, range);
    *range = (level_range){e->range, e->ranges.count, range_depth(e) + 1, .bounds = {.type = IR_INT}};
    for (int end = 0; end < END_COUNT; end++)
        cell_join(e, &range->bounds, &bounds[end], where);
    if (range->outer)
        cell_join(e, &range->bounds, &range->outer->bounds, where);

    const ir_id zero = ir_const(proc, IR_INT, 0), one = ir_const(proc, IR_INT, 1);
    const ir_id available = range_level(e, IR_SCALAR)->single.id;
    const ir_id low = ir_binary(proc, IR_MAX, bounds[END_BOTTOM].id, zero), high = bounds[END_TOP].id;
    const ir_id from = low == zero ? zero : ir_binary(proc, IR_MIN, low, available);
    const ir_id to = high == available ? high : ir_binary(proc, IR_MIN, ir_binary(proc, IR_MAX, high, from), available);
    range->shares_end[END_BOTTOM] = from == zero && (!range->outer || range->outer->shares_end[END_BOTTOM]);
    range->shares_end[END_TOP] = to == available && (!range->outer || range->outer->shares_end[END_TOP]);
    const ir_id origin = range->outer ? range->outer->first : zero;
    range->first = named(proc, ir_binary(proc, IR_ADD, origin, from), "first_cell");
    range->last = range->outer && to == available
                      ? range->outer->last
                      : named(proc, ir_binary(proc, IR_SUB, ir_binary(proc, IR_ADD, origin, to), one), "last_cell");
    range->cells = named(proc, ir_binary(proc, IR_SUB, to, from), "cells");
    range->has_cells = named(proc, ir_binary(proc, IR_GT, range->cells, zero), "has_cells");
    range->least_cells = ir_leaf(proc, IR_LEVELS, IR_INT, IR_SCALAR, 0, range->number);
    /* The first term folds it all away for the many blocks that need only one cell. */
    range->is_short = ir_binary(proc, IR_AND, ir_binary(proc, IR_GT, range->least_cells, one),
                                ir_binary(proc, IR_LT, range->cells, range->least_cells));
    ir_offer_name(proc, range->is_short, "is_too_short");
    return range;
}

void range_run(elaborator *e, const ast_statement *statement)
{
    cell bounds[END_COUNT];
    evaluate_bounds(e, statement->value, bounds);
    level_range *range = make_range(e, bounds, statement->span);
    const int first_return = e->frame->returns.count;
    region block, *loop = e->frame->loop;
    region_open(e, &block, REGION_RANGE, statement->span);
    block.bit = 0;
    block.mask_index = e->masks.count;
    cell everywhere = range->bounds; /* it masks nothing, but widens what is assigned, as a condition would */
    everywhere.type = IR_BOOL;
    mask_push(e, everywhere, 0);
    e->frame->loop = &block;

    range_switch(e, range);
    range->first_made = e->proc->values.count;
    statement_run_block(e, &statement->body);
    statement_set_site(e, statement->span);
    range_switch(e, range->outer);

    e->frame->loop = loop;
    const cell staying = VEC_POP(&e->masks).condition;
    region_close(e);
    confine_variables(e, range, &block);
    note_returns(e, range, first_return, statement->span);
    if (block.exit || block.has_break)
        pass_on_break(e, range, &block, staying);
    range->last_made = e->proc->values.count - 1;
}
