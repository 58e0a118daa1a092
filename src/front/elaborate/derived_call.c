/* A call of a derived proc. It has no body to inline, so its IR is copied, with the caller's values for its leaves. */
#include <string.h>

#include "front/elaborate/checks.h"
#include "front/elaborate/derived.h"
#include "front/elaborate/errors.h"
#include "front/elaborate/extents.h"
#include "front/elaborate/forms.h"
#include "front/elaborate/long_arrays.h"
#include "front/elaborate/ranges.h"
#include "front/elaborate/region.h"
#include "front/elaborate/values.h"

bool derived_prepare_call(elaborator *e, ast_declaration *callee, source_span where)
{
    front_end *front = e->front;
    const ir_proc *proc = derived_need(e, callee, false, where);
    if (!proc)
        return false;
    for (int i = IR_HEIGHTS + 1 + callee->fields.count; i < proc->arguments.count; i++) {
        const ir_argument *argument = &proc->arguments.items[i];
        const char *flat = spelling_flat(e->memory, argument->name); /* a struct is passed member by member */
        ast_name *name = names_intern(front, flat, (int)strlen(flat));
        VEC_PUSH(
            front->memory, &callee->fields,
            (ast_field){
                .name = name, .span = argument->span, .intent = argument->intent, .is_total = ir_is_total(argument)});
        *map_slot(front->memory, &callee->field_numbers, &name->number, sizeof(int)) = callee->fields.count;
    }
    return true;
}

typedef struct {
    const ir_proc *callee;
    source_span where;
    bool reads_other_levels;
    cell inputs;    /* in which regions any of them varies */
    int_vec leaves; /* of the argument at hand */
} call;

static const char *describe_wanted(elaborator *e, const call *site, const ir_argument *argument)
{
    return arena_printf(e->memory, "%s %s%s", ir_type_name(argument->type), ir_argument_place(argument),
                        ir_describe_extents(e->memory, site->callee, argument));
}

static ir_location widest_given(const ir_argument *argument)
{
    return argument->is_profile && argument->location == IR_COLUMN ? IR_SCALAR : argument->location;
}

/* A single value fills an array. */
static bool fits(const ir_argument *argument, const value *x, int dim)
{
    if (x->kind == VALUE_ARRAY)
        return value_rank(x) == argument->dims.count - dim &&
               (x->extent || !argument->dims.items[dim] || x->count == argument->dims.items[dim]) &&
               fits(argument, x->items[0], dim + 1);
    const cell *given = &x->single;
    return x->kind == VALUE_SINGLE &&
           (given->type == argument->type || (given->type == IR_INT && argument->type == IR_REAL)) &&
           given->location <= widest_given(argument) && !locations_conflict(given->location, argument->location);
}

/* Zeros, held as the callee holds the argument. */
static value *blank_of(elaborator *e, const call *site, const ir_argument *argument, const ir_id *lengths)
{
    value *blank = value_constant(e, IR_INT, 0);
    for (int i = argument->dims.count - 1; i >= 0 && blank; i--)
        blank = arrays_is_axis(argument, i, site->callee->rolls_constants)
                    ? long_repeat(e, NULL, blank, lengths[i], site->where)
                    : value_repeat(e, NULL, blank, argument->dims.items[i]);
    return blank;
}

/* The array, with each dimension held as that of the blank is. */
static value *reshape(elaborator *e, value *x, const value *blank, source_span where)
{
    if (x->kind != VALUE_ARRAY)
        return x;
    const bool is_as_long = blank->extent && !x->extent && long_length(e, x)->single.id == blank->extent;
    x = is_as_long ? long_picked_from(e, x, blank->extent, where) : long_match(e, x, blank, where);
    if (!x)
        return NULL;
    value **items = value_items(e, x->count);
    for (int i = 0; i < x->count; i++)
        items[i] = reshape(e, x->items[i], blank->items[0], where);
    return value_like(e, x, x->declaration, items);
}

static bool note_input(elaborator *e, call *site, const cell *x)
{
    const char *name = site->callee->name;
    if (error_if_undefined(e, x, site->where, arena_printf(e->memory, "'%s'", name)) ||
        (site->reads_other_levels && !region_check_vertical(e, x, name, site->where)))
        return false;
    cell anywhere = *x;
    anywhere.location = IR_SCALAR;
    return cell_join(e, &site->inputs, &anywhere, site->where);
}

typedef struct {
    call *site;
    const ir_argument *argument;
} binder;

static value *bind_leaf(elaborator *e, value *const *leaves, void *context)
{
    const binder *job = context;
    const ir_id id = cell_id_as(e, &leaves[0]->single, job->argument->type);
    const ir_location location = ir_get(e->proc, id)->location;
    if (ir_has_levels(location) && location != job->argument->location)
        return error_at(e, job->site->where,
                        "'%s' takes one '%s' for a column, but this changes in a loop that each level leaves by itself",
                        job->site->callee->name, job->argument->name);
    VEC_PUSH(e->memory, &job->site->leaves, id);
    return note_input(e, job->site, &leaves[0]->single) ? leaves[0] : NULL;
}

static bool bind_table(elaborator *e, call *site, const value *row, derive_binding *bound)
{
    bound->argument = row->argument;
    for (int i = 0; i < row->count; i++) {
        if (ir_has_levels(ir_get(e->proc, row->items[i]->single.id)->location))
            return error_at(e, site->where,
                            "'%s' takes one table for a column, but this row differs from level to level",
                            site->callee->name);
        if (!note_input(e, site, &row->items[i]->single))
            return false;
        VEC_PUSH(e->memory, &bound->indices, row->items[i]->single.id);
    }
    return true;
}

/* A field's values are bound later, once all the lengths are known. */
static bool bind(elaborator *e, call *site, const ir_argument *argument, value *x, derive_binding *bound)
{
    const ir_argument *table = x->kind == VALUE_TABLE ? &e->proc->arguments.items[x->argument] : NULL;
    if (argument->table_rank
            ? !table || table->table_rank - x->count != argument->table_rank || table->type != argument->type
            : !fits(argument, x, 0))
        return error_at(e, site->where, "'%s' of '%s' is '%s', but is given %s", argument->name, site->callee->name,
                        describe_wanted(e, site, argument), value_describe(e, x));
    return !table || bind_table(e, site, x, bound);
}

/* The caller's length for one of the callee's extents; 0 after an error. `given` is by field of the call. */
static ir_id find_length(elaborator *e, const call *site, const derive_binding *bindings, value *const *given,
                         ir_extent extent)
{
    if (extent.kind == IR_EXTENT_CONSTANT)
        return ir_const(e->proc, IR_INT, extent.count);
    const ir_argument *argument = &site->callee->arguments.items[extent.argument];
    const derive_binding *bound = &bindings[extent.argument];
    if (argument->table_rank)
        return ir_extent_value(e->proc, bound->argument, bound->indices.count + extent.dimension);
    const value *row = given[extent.argument - IR_HEIGHTS - 1];
    for (int dim = 0; row && row->kind == VALUE_ARRAY; dim++, row = row->items[0])
        if (dim == extent.dimension)
            return long_length(e, row)->single.id;
    error_at(e, site->where, "nothing gives the length of the '..' of '%s' of '%s'", argument->name,
             site->callee->name);
    error_hint(e, "pass an array");
    return 0;
}

/* Leaves the argument's value held as the callee holds it. */
static bool bind_field(elaborator *e, call *site, derive_binding *bindings, value **given, int index)
{
    const ir_argument *argument = &site->callee->arguments.items[index];
    derive_binding *bound = &bindings[index];
    ir_id *lengths = ARENA_ARRAY(e->memory, ir_id, argument->dims.count);
    bound->lengths = lengths;
    for (int dim = 0; dim < argument->dims.count; dim++) {
        lengths[dim] = find_length(e, site, bindings, given, ir_extent_like(site->callee, index, dim));
        if (!lengths[dim])
            return false;
    }
    value **x = &given[index - IR_HEIGHTS - 1], *blank = blank_of(e, site, argument, lengths);
    if (!blank || argument->intent == IR_OUT)
        return blank;
    *x = *x && fits(argument, *x, 0) ? reshape(e, *x, blank, site->where) : *x;
    if (!*x || ir_is_total(argument))
        return *x;
    site->leaves = (int_vec){0};
    const bool is_bound = value_map(e, (value *[]){*x, blank}, 2, bind_leaf, &(binder){site, argument}, site->where);
    bound->components = site->leaves.items;
    return is_bound;
}

/* The scatters go straight to the caller's table, so no condition could take them back. */
static bool bind_total(elaborator *e, const call *site, const ir_argument *argument, const variable *total,
                       derive_binding *bindings, int index)
{
    ir_argument *table = total->table ? &e->proc->arguments.items[total->table] : NULL;
    cell conditions;
    if ((table ? table->table_rank : 0) != argument->table_rank)
        return error_at(e, site->where, "'%s' of '%s' is '%s', and this total has another shape", argument->name,
                        site->callee->name, describe_wanted(e, site, argument));
    if (!table)
        return true;
    if (!mask_combine(e, 0, &conditions, site->where) || conditions.id || region_may_run_again(e, e->regions.count)) {
        error_at(e, site->where,
                 "the total of a table cannot be passed to '%s' under a run-time condition, or in a loop or a sweep",
                 site->callee->name);
        return error_hint(e, "put the condition or the loop into the proc that is derived");
    }
    bindings[index].argument = total->table;
    return true;
}

/* The caller's table must have the extents that the callee declares. A total takes them, where its own are free. */
static bool bind_extents(elaborator *e, const call *site, const derive_binding *bindings, value *const *values,
                         int index)
{
    const ir_argument *declared = &site->callee->arguments.items[index];
    ir_argument *given = &e->proc->arguments.items[bindings[index].argument];
    for (int dim = 0; dim < declared->table_rank; dim++) {
        const int own_dim = bindings[index].indices.count + dim;
        ir_extent wanted = ir_extent_of(declared, dim);
        if (wanted.kind == IR_EXTENT_FREE)
            continue;
        const char *source = wanted.name ? arena_printf(e->memory, "'%s'", wanted.name) : "its declared length";
        const ir_id length = find_length(e, site, bindings, values, wanted);
        if (!length)
            return false;
        if (wanted.kind == IR_EXTENT_TIED) {
            const ir_value *own = ir_get(e->proc, length);
            source = arena_printf(e->memory, "that of '%s'", site->callee->arguments.items[wanted.argument].name);
            wanted = own->op == IR_CONST ? (ir_extent){IR_EXTENT_CONSTANT, .count = (int)own->number}
                                         : ir_extent_like(e->proc, own->index, own->part);
        }
        if (ir_is_total(declared) && ir_extent_of(given, dim).kind == IR_EXTENT_FREE &&
            wanted.argument != bindings[index].argument) {
            ir_extent *extents = arena_copy(e->proc->memory, given->extents, given->table_rank, sizeof *extents);
            extents[dim] = wanted;
            given->extents = extents;
        }
        if (!extent_require_equal(
                e, ir_extent_value(e->proc, bindings[index].argument, own_dim), length,
                arena_printf(e->memory, "the extent %d of '%s' of '%s'", dim, declared->name, site->callee->name),
                source, site->where))
            return false;
    }
    return true;
}

typedef struct {
    const call *site;
    const map *stored; /* (argument, component) to its value */
    int argument, component;
} unbinder;

/* The leaves are a blank of the argument's form, and the value before the call if it is an `inout`. */
static value *result_leaf(elaborator *e, value *const *leaves, void *context)
{
    unbinder *job = context;
    const ir_argument *argument = &job->site->callee->arguments.items[job->argument];
    const int *id = map_find_pair(job->stored, job->argument, job->component++);
    if (!id)
        return leaves[1];
    cell result = job->site->inputs;
    result.id = *id;
    if (ir_is_total(argument) && argument->intent == IR_INOUT)
        result.id = ir_binary(e->proc, IR_ADD, cell_id_as(e, &leaves[1]->single, IR_REAL), result.id);
    result.type = argument->type;
    result.location = ir_wider(IR_COLUMN, argument->location);
    result.stamp = stamp_now(e);
    return value_of(e, result);
}

static bool reads_other_levels(const ir_proc *proc)
{
    VEC_EACH (each, &proc->values)
        if (ir_operations[each->op].family == IR_VERTICAL)
            return true;
    return false;
}

/* In `over range` and `over heights` the callee sees their column. */
static bool bind_grid(elaborator *e, call *site, derive_binding *heights, ir_id *levels)
{
    for (ir_location location = IR_SCALAR; location <= IR_FACE; location++)
        levels[location] = range_level(e, location)->single.id;
    heights->components = e->heights ? &e->heights->single.id : NULL;
    return (!e->range || note_input(e, site, &e->range->bounds)) &&
           (!e->heights || note_input(e, site, &e->heights->single));
}

static void add_checks(elaborator *e, const ast_declaration *callee, const derive_binding *bindings,
                       const ir_id *levels)
{
    const ir_id *conditions = callee->checks.count
                                  ? derive_inline(e->proc, callee->elaborated->conditions, bindings, levels, e->memory)
                                  : NULL;
    for (int i = 0; conditions && i < callee->checks.count; i++)
        checks_add(e, (call_check){{.id = conditions[i], .type = IR_BOOL},
                                   callee->checks.items[i].message,
                                   callee->checks.items[i].where});
}

void derived_call(elaborator *e, const ast_declaration *callee, const ast_expr *expr, const ast_expr **given,
                  const place *places, value **arguments, value **results)
{
    const ir_proc *proc = callee->elaborated;
    call site = {.callee = proc, .reads_other_levels = reads_other_levels(proc)};
    derive_binding *bindings = ARENA_ARRAY(e->memory, derive_binding, proc->arguments.count);
    for (int i = 0; i < callee->fields.count; i++) {
        const ir_argument *argument = &proc->arguments.items[IR_HEIGHTS + 1 + i];
        site.where = given[i]->span;
        const bool is_bound =
            ir_is_total(argument)
                ? bind_total(e, &site, argument, places[i].variable, bindings, IR_HEIGHTS + 1 + i)
                : argument->intent == IR_OUT || bind(e, &site, argument, arguments[i], &bindings[IR_HEIGHTS + 1 + i]);
        if (!is_bound)
            return;
    }
    value **values = value_items(e, callee->fields.count);
    for (int i = 0; i < callee->fields.count; i++) {
        const ir_argument *argument = &proc->arguments.items[IR_HEIGHTS + 1 + i];
        const bool is_measured =
            argument->intent == IR_OUT && !ir_is_total(argument) && ir_has_run_time_extents(argument);
        values[i] = is_measured ? place_peek(e, &places[i]) : arguments[i];
    }
    for (int i = IR_HEIGHTS + 1; i < proc->arguments.count; i++) {
        const bool is_table = proc->arguments.items[i].table_rank;
        site.where = is_table ? expr->span : given[i - IR_HEIGHTS - 1]->span;
        if (!(is_table ? bind_extents(e, &site, bindings, values, i) : bind_field(e, &site, bindings, values, i)))
            return;
    }
    site.where = expr->span;
    ir_id levels[IR_FACE + 1] = {0};
    if (!bind_grid(e, &site, &bindings[IR_HEIGHTS], levels))
        return;
    add_checks(e, callee, bindings, levels);
    const ir_id *ids = derive_inline(e->proc, proc, bindings, levels, e->memory);
    int *least = e->range ? &e->ranges.items[e->range->number - 1]->cells_of_callees : &e->proc->min_levels;
    *least = max_int(*least, proc->min_levels);
    e->has_derived_call = true;
    e->tally.cost += COST_OF_LOOP;

    map stored = {0};
    for (int i = 0; i < proc->stores.count; i++)
        *map_pair_slot(e->memory, &stored, proc->stores.items[i].argument, proc->stores.items[i].component) = ids[i];
    for (int i = 0; i < callee->fields.count; i++) {
        const ir_argument *argument = &proc->arguments.items[IR_HEIGHTS + 1 + i];
        value *blank = blank_of(e, &site, argument, bindings[IR_HEIGHTS + 1 + i].lengths);
        if (argument->intent != IR_IN)
            results[i] = value_map(e, (value *[]){blank, values[i] && argument->intent != IR_OUT ? values[i] : blank},
                                   2, result_leaf, &(unbinder){&site, &stored, IR_HEIGHTS + 1 + i, 0}, expr->span);
    }
}
