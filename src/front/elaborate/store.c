/* Puts a value into a variable, or into a part of one: selects under the open conditions, and widens the variable. */
#include <string.h>

#include "arrays/arrays.h"
#include "front/elaborate/errors.h"
#include "front/elaborate/expressions.h"
#include "front/elaborate/forms.h"
#include "front/elaborate/long_arrays.h"
#include "front/elaborate/ranges.h"
#include "front/elaborate/region.h"
#include "front/elaborate/results.h"
#include "front/elaborate/statements.h"
#include "front/elaborate/values.h"
#include "front/elaborate/variables.h"

typedef struct {
    const place *target;
    variable *variable;
    source_span where;
    region_set regions; /* opened since the variable was declared */
    bool crosses_sweep; /* it is a carry, or was declared outside the sweep */
} writer;

/* What holds for one part of the variable. */
typedef struct {
    cell mask;
    int fixed;
    bool is_certain; /* no run-time index leads to it */
    bool is_element; /* of a long array, whose one cell must stay true of all the others */
} terms;

static const char *target_name(elaborator *e, const writer *w)
{
    return error_quote(e, w->where);
}

static value *refuse_mismatch(elaborator *e, const writer *w, const value *old, const value *x)
{
    error_at(e, w->where, "'%s' is %s, and cannot be assigned %s", target_name(e, w), value_describe(e, old),
             value_describe(e, x));
    return error_note(e, w->variable->span, "'%s' is declared here", w->variable->name);
}

static bool check_type(elaborator *e, const writer *w, const value *old, const value *x, int fixed)
{
    const ir_type held = old->single.type, given = x->single.type;
    if (given == held || (given != IR_BOOL && held != IR_BOOL && (given < held || !(fixed & FIXED_TYPE))))
        return true;
    refuse_mismatch(e, w, old, x);
    error_hint(e, held == IR_BOOL    ? "compare it to get a bool: 'x != 0'"
                  : given == IR_BOOL ? "'int(c)' and 'real(c)' turn a bool into 0 or 1"
                                     : "'int(x)' truncates a real, and 'idiv(a, b)' divides ints");
    return false;
}

static bool can_take(const cell *old, ir_location location, int fixed)
{
    return !locations_conflict(old->location, location) && (location <= old->location || !(fixed & FIXED_LOCATION));
}

static bool check_location(elaborator *e, const writer *w, const value *old, const value *x, const terms *under)
{
    const ir_location held = old->single.location, given = x->single.location, steered = under->mask.location;
    if (!can_take(&old->single, given, under->fixed)) {
        refuse_mismatch(e, w, old, x);
        if (ir_has_levels(held))
            error_hint(e, "bring it to the other levels with 'interp(x)', 'below(x)' or 'above(x)'");
        else if (ir_has_levels(given) && held == IR_COLUMN)
            error_hint(e, "make one value of it with 'column_sum(x)', 'integral(x)', 'bottom(x)' or 'top(x)'");
        return false;
    }
    if (can_take(&old->single, steered, under->fixed) && !locations_conflict(given, steered))
        return true;
    error_at(e, w->where, "'%s' is %s, and cannot be assigned under a condition, loop or index that is a %s %s",
             target_name(e, w), value_describe(e, locations_conflict(given, steered) ? x : old),
             ir_location_name(steered), ir_has_levels(steered) ? "field" : "value");
    if (ir_has_levels(steered))
        error_hint(e, ir_has_levels(ir_wider(held, given))
                          ? "bring the condition to the other levels with 'interp', 'below' or 'above'"
                          : "reduce the condition over the column first, as in 'first_level(c) >= 0'");
    return false;
}

static bool check_sweep(elaborator *e, const writer *w, const cell *old, const cell *x)
{
    if (w->variable->role != ROLE_CARRY && !ir_has_levels(old->location)) {
        error_at(e, w->where, "a sweep cannot assign '%s', which has one value for the whole column",
                 target_name(e, w));
        error_hint(e,
                   "make it a carry, 'sweep up (x = 0) { ... }', and read 'final(x)'; or a field, 'var x: center = 0'");
        return false;
    }
    return sweep_observe(e, old, w->where) && sweep_observe(e, x, w->where) &&
           !error_if_undefined(e, x, w->where, "a sweep, which reads every level");
}

static bool is_defined(const cell *x)
{
    return !x->gaps[END_BOTTOM].count && !x->gaps[END_TOP].count;
}

static value *store_single(elaborator *e, const writer *w, value *held, value *given, const terms *under)
{
    const cell *old = &held->single, *x = &given->single;
    if (w->crosses_sweep && !check_sweep(e, w, old, x))
        return NULL;
    if (!check_type(e, w, held, given, under->fixed) || !check_location(e, w, held, given, under))
        return NULL;
    if (under->is_element && (x->gaps[END_BOTTOM].count != old->gaps[END_BOTTOM].count ||
                              x->gaps[END_TOP].count != old->gaps[END_TOP].count || !is_defined(&under->mask))) {
        error_at(e, w->where,
                 "'%s' would have other undefined levels than the rest of an array whose length comes at run time",
                 target_name(e, w));
        return error_hint(e, "supply them first, with 'fill' or a boundary condition");
    }
    const bool selects = under->mask.id && !old->is_blank;
    cell result = cell_neutral(old->type > x->type ? old->type : x->type);
    cell_join(e, &result, x, w->where);
    cell_join(e, &result, &under->mask, w->where);
    if (selects)
        cell_join(e, &result, old, w->where);
    result.location = ir_wider(result.location, old->location);
    result.is_constant = x->is_constant && !under->mask.id && result.location == IR_SCALAR;
    if (w->variable->role == ROLE_OUTPUT && !is_defined(&result)) {
        error_if_undefined(e, &result, w->where, arena_printf(e->memory, "the output '%s'", target_name(e, w)));
        return NULL;
    }
    result.id = cell_id_as(e, x, result.type);
    if (selects) {
        ir_id operands[] = {under->mask.id, result.id, cell_id_as(e, old, result.type)};
        result.id = cell_emit(e, IR_SELECT, result.type, operands, 3, 0);
    }
    result.varies |= w->regions;
    result.assigned |= w->regions;
    if (result.partial && e->causes.items[result.partial].mask_depth >= w->variable->mask_depth)
        result.partial = 0;
    const bool counts = under->is_certain && x->paths == PATHS_ALL;
    result.paths = counts ? paths_add_current(e, old->paths, w->variable->mask_depth) : old->paths;
    result.stamp = stamp_now(e);
    return value_of(e, result);
}

/* A function, a table or an enum cannot be selected, so it can be replaced only outside conditions and loops. */
static value *store_opaque(elaborator *e, const writer *w, value *old, value *x)
{
    const bool is_plain = w->variable->mask_depth == e->masks.count && w->variable->region_depth == e->regions.count;
    if (value_key(e, old) == value_key(e, x) || (is_plain && !w->target->steps.count))
        return x;
    return error_at(e, w->where, "'%s' holds %s, which cannot be replaced here", target_name(e, w),
                    value_describe(e, old));
}

static int fixed_in_part(const value *whole, int position, int fixed)
{
    if (whole->kind == VALUE_STRUCT)
        return annotation_fixes(whole->declaration->fields.items[position].annotation);
    return whole->kind == VALUE_ARRAY ? fixed | FIXED_SHAPE : fixed;
}

static bool fits(const value *old, const value *x, int fixed)
{
    if (old->kind == VALUE_ARRAY)
        return x->kind != VALUE_ARRAY || (x->count == old->count && value_rank(x) == value_rank(old));
    if (x->kind == VALUE_ARRAY)
        return !(fixed & FIXED_SHAPE);
    return old->kind == x->kind &&
           (!value_is_compound(old) || (old->count == x->count && old->declaration == x->declaration));
}

static value *store_whole(elaborator *e, const writer *w, value *old, value *x, value *before, const terms *under)
{
    if (x == before ||
        (before && x->kind == VALUE_SINGLE && before->kind == VALUE_SINGLE && x->single.stamp == before->single.stamp))
        return old;
    if (old->kind == VALUE_ARRAY && x->kind == VALUE_ARRAY && old->extent != x->extent &&
        value_rank(old) == value_rank(x)) {
        const bool becomes_long = long_may_become(e, old) && long_leads(e, x, old);
        old = becomes_long ? long_from_list(e, old, w->where) : old;
        x = old ? long_match(e, x, old, w->where) : NULL;
        before = NULL;
        if (!x)
            return NULL;
    }
    if (before && before->kind == VALUE_ARRAY && x->kind == VALUE_ARRAY && before->extent != x->extent)
        before = NULL;
    if (!fits(old, x, under->fixed))
        return refuse_mismatch(e, w, old, x);
    if (old->kind == VALUE_SINGLE && x->kind == VALUE_SINGLE)
        return store_single(e, w, old, x, under);
    const value *whole = x->kind == VALUE_ARRAY && old->kind != VALUE_ARRAY ? x : old;
    if (!value_is_compound(whole))
        return store_opaque(e, w, old, x);
    if (!count_step(e, w->where))
        return NULL;

    value **items = value_items(e, whole->count);
    terms part = *under;
    for (int i = 0; i < whole->count; i++) {
        part.fixed = whole == old ? fixed_in_part(old, i, under->fixed) : under->fixed;
        items[i] = store_whole(e, w, whole == old ? old->items[i] : old, x->kind == whole->kind ? x->items[i] : x,
                               before && before->kind == whole->kind ? before->items[i] : before, &part);
        if (!items[i])
            return NULL;
    }
    if (whole->kind != VALUE_ARRAY)
        return value_compound(e, whole->kind, whole->declaration, items, whole->count);
    if (whole != old) /* a part that was left alone is still single */
        for (int i = 0; i < whole->count; i++)
            items[i] = value_widen(e, items[i], x->items[i], w->where);
    ast_declaration *labels = whole->declaration || x->kind != VALUE_ARRAY ? whole->declaration : x->declaration;
    return whole->extent ? long_repeat(e, labels, items[0], whole->extent, w->where)
                         : value_array(e, labels, items, whole->count, w->where);
}

static bool is_as_wide(const value *a, const value *b)
{
    if (a == b || a->kind != b->kind)
        return a == b;
    if (a->kind == VALUE_SINGLE)
        return a->single.type == b->single.type && a->single.location == b->single.location;
    if (a->kind == VALUE_ARRAY && a->extent != b->extent)
        return false;
    for (int i = 0; value_is_compound(a) && i < (a->kind == VALUE_ARRAY ? 1 : a->count); i++)
        if (!is_as_wide(a->items[i], b->items[i]))
            return false;
    return true;
}

static value **copy_items(elaborator *e, const value *whole)
{
    return memcpy(value_items(e, whole->count), whole->items, (size_t)whole->count * sizeof(value *));
}

/* An array that only this variable refers to is changed in place, or filling one would take quadratic time. */
static value *with_part(elaborator *e, const writer *w, value *whole, int position, value *part)
{
    variable *owner = w->variable;
    const bool keeps_width =
        whole->kind == VALUE_ARRAY && is_as_wide(part, whole->items[position ? 0 : whole->count - 1]);
    if (keeps_width && owner->owner && whole->owner == owner->owner) {
        whole->items[position] = part;
        whole->key = 0;
        return whole;
    }
    value **items = copy_items(e, whole);
    items[position] = part;
    if (whole->kind == VALUE_ARRAY && !keeps_width)
        return value_array(e, whole->declaration, items, whole->count, w->where);
    value *copy = value_compound(e, whole->kind, whole->declaration, items, whole->count);
    if (!owner->owner)
        owner->owner = ++e->serial;
    if (copy)
        copy->owner = owner->owner;
    return copy;
}

typedef struct {
    value *x, *before;
} payload;

static value *store_from_step(elaborator *e, const writer *w, value *old, int step, payload given, const terms *under);

/* The first and last elements also take the indices that are out of range. */
static cell index_test(elaborator *e, const value *index, int position, int count)
{
    cell test = cell_neutral(IR_BOOL);
    cell_join(e, &test, &index->single, (source_span){0});
    const ir_op op = position == 0 ? IR_LE : position == count - 1 ? IR_GE : IR_EQ;
    test.id = count == 1 ? ir_const(e->proc, IR_BOOL, true)
                         : ir_binary(e->proc, op, index->single.id, ir_const(e->proc, IR_INT, position));
    return test;
}

static value *store_at_run_time(elaborator *e, const writer *w, value *old, int step, payload given, const terms *under)
{
    const value *index = w->target->steps.items[step].index;
    if (w->crosses_sweep && !branch_check_control(e, &index->single, w->where, "a sweep, which reads every level"))
        return NULL;
    if (long_may_become(e, old) && index_needs_unrolling(e, index, w->where))
        return NULL;
    value **items = value_items(e, old->count);
    for (int i = 0; i < old->count; i++) {
        terms part = {under->mask, under->fixed | FIXED_SHAPE, false, under->is_element};
        const cell test = index_test(e, index, i, old->count);
        if (!count_step(e, w->where) || !mask_and(e, &part.mask, &test, w->where))
            return NULL;
        items[i] = store_from_step(e, w, old->items[i], step + 1, given, &part);
        if (!items[i])
            return NULL;
    }
    return value_array(e, old->declaration, items, old->count, w->where);
}

static value *store_in_long(elaborator *e, const writer *w, value *old, int step, payload given, const terms *under)
{
    const place_step *own = &w->target->steps.items[step];
    const value *index = own->index ? own->index : value_constant(e, IR_INT, own->member);
    if (w->crosses_sweep && !branch_check_control(e, &index->single, w->where, "a sweep, which reads every level"))
        return NULL;
    if (e->rolls_constants && ir_get(e->proc, old->extent)->op == IR_CONST)
        range_note_rolled_element(e);
    terms part = {under->mask, under->fixed | FIXED_SHAPE, false, true};
    const cell test = long_index_test(e, old, index);
    if (!mask_and(e, &part.mask, &test, w->where))
        return NULL;
    return long_repeat(e, old->declaration, store_from_step(e, w, old->items[0], step + 1, given, &part), old->extent,
                       w->where);
}

static bool is_scalar(const cell *x)
{
    return x->location == IR_SCALAR;
}

/* A list of scalars is left to the host. */
static bool should_be_long(elaborator *e, const value *list, const place_step *step, payload given, const terms *under)
{
    if (list->kind != VALUE_ARRAY || list->count < ARRAYS_LONG || value_element((value *)list)->kind != VALUE_SINGLE)
        return false;
    const bool holds_fields = !value_all(e, list->items[0], is_scalar) || !value_all(e, given.x, is_scalar) ||
                              !is_scalar(&under->mask) || (step->index && !is_scalar(&step->index->single));
    e->has_long_list |= holds_fields;
    return holds_fields && e->rolls_constants;
}

static value *store_from_step(elaborator *e, const writer *w, value *old, int step, payload given, const terms *under)
{
    if (step == w->target->steps.count)
        return store_whole(e, w, old, given.x, given.before, under);
    if (should_be_long(e, old, &w->target->steps.items[step], given, under))
        old = long_from_list(e, old, w->where);
    if (!old || value_is_long(old))
        return old ? store_in_long(e, w, old, step, given, under) : NULL;
    if (w->target->steps.items[step].index)
        return store_at_run_time(e, w, old, step, given, under);
    const int position = w->target->steps.items[step].member;
    const terms inner = {under->mask, fixed_in_part(old, position, under->fixed), under->is_certain, under->is_element};
    value *part = store_from_step(e, w, old->items[position], step + 1, given, &inner);
    return part ? with_part(e, w, old, position, part) : NULL;
}

static value *restamp(elaborator *e, value *const *leaves, void *context)
{
    (void)context;
    if (leaves[0]->kind != VALUE_SINGLE)
        return leaves[0];
    cell x = leaves[0]->single;
    x.stamp = stamp_now(e);
    return value_of(e, x);
}

/* After a failed assignment the part still counts as changed, so that a loop's next trial pass knows that it varies. */
static value *touch(elaborator *e, const writer *w, value *old, int step)
{
    if (step == w->target->steps.count || w->target->steps.items[step].index || value_is_long(old))
        return value_map(e, &old, 1, restamp, NULL, w->where);
    const int position = w->target->steps.items[step].member;
    value *part = touch(e, w, old->items[position], step + 1);
    return part ? with_part(e, w, old, position, part) : NULL;
}

void store_value(elaborator *e, const place *target, value *x, value *before)
{
    variable *changed = target->variable;
    const region *sweep = e->frame->sweep;
    const writer w = {target, changed, target->expr->span, region_bits_since(e, changed),
                      sweep && changed->region_depth <= sweep->depth};
    terms under = {.fixed = changed->fixed, .is_certain = true};
    region_log(e, changed);
    value *updated = NULL;
    if (x && mask_combine(e, changed->mask_depth, &under.mask, w.where))
        updated = store_from_step(e, &w, changed->value, 0, (payload){x, before}, &under);
    if (updated) {
        changed->value = updated;
        naming_offer_place(e, target);
        return;
    }
    changed->is_poisoned = true;
    updated = region_may_run_again(e, e->regions.count) ? touch(e, &w, changed->value, 0) : NULL;
    changed->value = updated ? updated : changed->value;
}
