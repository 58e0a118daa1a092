#include "opt/rewrite.h"

#include "ir/ir.h"
#include "opt/passes.h"

static ir_location location_from_operands(const ir_value *value, const ir_location *locations)
{
    const ir_location first = value->operand_count ? locations[value->operands[0]] : value->location;
    switch (value->op) {
    case IR_ARRAY:
    case IR_CARRY:
    case IR_SPLICE_BOTTOM:
    case IR_SPLICE_TOP:
        return value->location;
    case IR_SHIFT:
        return ir_has_levels(first) ? value->location : first;
    case IR_BOTTOM:
    case IR_TOP:
        return ir_has_levels(first) ? IR_COLUMN : first;
    case IR_AT:
        return ir_has_levels(first) ? ir_wider(IR_COLUMN, locations[value->operands[1]]) : first;
    default:
        break;
    }
    ir_location location = ir_indexes_table(value->op) || ir_is_column_loop(value) ? ir_wider(IR_COLUMN, first) : first;
    for (int i = 1; i < value->operand_count; i++)
        location = ir_wider(location, locations[value->operands[i]]);
    return location;
}

/* The least fixed point, so that a loop on parameters alone becomes `scalar` and runs on the host. */
static ir_location *narrow_locations(const ir_proc *proc, const bool *is_live, const bool *is_per_column, arena *memory)
{
    ir_location *locations = ARENA_ARRAY(memory, ir_location, proc->values.count);
    for (bool is_stale = true; is_stale;) {
        is_stale = false;
        for (ir_id id = 1; id < proc->values.count; id++)
            if (is_live[id])
                locations[id] = ir_wider(location_from_operands(ir_get(proc, id), locations),
                                         is_per_column && is_per_column[id] ? IR_COLUMN : IR_SCALAR);
        for (ir_id id = 1; id < proc->values.count && !is_stale; id++) {
            const ir_value *value = ir_get(proc, id);
            if (is_live[id] && (value->op == IR_PHI || value->op == IR_LOOP))
                is_stale = locations[id] != ir_wider(locations[id], location_from_operands(value, locations));
        }
    }
    return locations;
}

rewriter rewrite_begin(const ir_proc *from, arena *memory, arena *scratch)
{
    ir_proc *to = ir_proc_create(memory, from->options, from->name, from->span);
    to->arguments.count = 0;
    VEC_EACH (argument, &from->arguments)
        VEC_PUSH(memory, &to->arguments, *argument);
    to->min_levels = from->min_levels;
    const bool *is_live = ir_find_live(from, scratch);
    return (rewriter){.from = from,
                      .to = to,
                      .scratch = scratch,
                      .is_live = is_live,
                      .locations = narrow_locations(from, is_live, NULL, scratch),
                      .copies = ARENA_ARRAY(scratch, ir_id, from->values.count)};
}

void rewrite_widen(rewriter *rewrite, const bool *is_per_column)
{
    rewrite->locations = narrow_locations(rewrite->from, rewrite->is_live, is_per_column, rewrite->scratch);
}

ir_value rewrite_shape(rewriter *rewrite, ir_id old)
{
    const ir_value *value = ir_get(rewrite->from, old);
    ir_value shape = *value;
    shape.location = rewrite->locations[old];
    shape.operands = ARENA_ARRAY(rewrite->scratch, ir_id, value->operand_count);
    for (int i = 0; i < value->operand_count; i++)
        shape.operands[i] = ir_is_back_edge(value, i) ? 0 : rewrite->copies[value->operands[i]];
    rewrite->to->site = value->site;
    rewrite->to->statement = value->statement;
    rewrite->to->generation = value->generation;
    return shape;
}

void rewrite_inherit(rewriter *rewrite, ir_id old, ir_id copy)
{
    const ir_value *value = ir_get(rewrite->from, old);
    if (value->name)
        ir_offer_name(rewrite->to, copy, value->name);
    ir_value *made = ir_get(rewrite->to, copy);
    made->is_buffer |= value->is_buffer;
    made->is_metric |= value->is_metric;
}

void rewrite_close(rewriter *rewrite, ir_id old)
{
    const ir_value *value = ir_get(rewrite->from, old);
    const ir_id copy = rewrite->copies[old];
    for (int i = 1; i < min_int(value->operand_count, 3); i++)
        if (ir_is_back_edge(value, i) && ir_get(rewrite->to, copy)->op == value->op &&
            !ir_get(rewrite->to, copy)->operands[i])
            ir_close(rewrite->to, copy, rewrite->copies[value->operands[i]]);
}

static bool keeps_its_value(const ir_proc *proc, const ir_store *store)
{
    const ir_value *value = ir_get(proc, store->value);
    return value->op == IR_FIELD && value->index == store->argument && value->part == store->component;
}

ir_proc *rewrite_run(rewriter *rewrite, rewrite_rule *rule, void *state)
{
    const ir_proc *from = rewrite->from;
    rewrite->state = state;
    for (ir_id id = 1; id < from->values.count; id++) {
        if (!rewrite->is_live[id])
            continue;
        const ir_value shape = rewrite_shape(rewrite, id);
        const ir_id replacement = rule ? rule(rewrite, id, &shape) : 0;
        rewrite->copies[id] = replacement ? replacement : ir_add(rewrite->to, shape);
        rewrite_inherit(rewrite, id, rewrite->copies[id]);
    }
    for (ir_id id = 1; id < from->values.count; id++)
        if (rewrite->is_live[id])
            rewrite_close(rewrite, id);
    VEC_EACH (old, &from->stores) {
        ir_store store = *old;
        store.value = rewrite->copies[store.value];
        if (!keeps_its_value(rewrite->to, &store))
            VEC_PUSH(rewrite->to->memory, &rewrite->to->stores, store);
    }
    return rewrite->to;
}

ir_proc *opt_copy(const ir_proc *proc, arena *memory, arena *scratch)
{
    rewriter rewrite = rewrite_begin(proc, memory, scratch);
    return rewrite_run(&rewrite, NULL, NULL);
}
