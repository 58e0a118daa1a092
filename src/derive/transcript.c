#include "derive/transcript.h"

transcript transcript_begin(const ir_proc *from, ir_proc *to, arena *scratch)
{
    return (transcript){.from = from,
                        .to = to,
                        .scratch = scratch,
                        .is_live = ir_find_live(from, scratch),
                        .copies = ARENA_ARRAY(scratch, ir_id, from->values.count),
                        .prefix = "d_"};
}

ir_proc *transcript_empty_like(arena *memory, const ir_proc *proc)
{
    ir_proc *empty = ir_proc_create(memory, proc->options, proc->name, proc->span);
    empty->arguments.count = 0;
    VEC_EACH (argument, &proc->arguments)
        VEC_PUSH(memory, &empty->arguments, *argument);
    empty->min_levels = proc->min_levels;
    empty->rolls_constants = proc->rolls_constants;
    empty->conditions = proc->conditions;
    empty->refusals = proc->refusals;
    return empty;
}

void transcript_stand_at(transcript *copy, ir_id old)
{
    const ir_value *value = ir_get(copy->from, old);
    copy->to->site = value->site;
    copy->to->generation = value->generation + copy->generation;
    if (!copy->keeps_statement)
        copy->to->statement = value->statement;
}

static ir_id add_copy(transcript *copy, ir_value shape)
{
    const bool reads_argument = shape.op == IR_FIELD || ir_indexes_table(shape.op) || shape.op == IR_TABLE_LEN;
    const derive_binding *bound = reads_argument && copy->bindings ? &copy->bindings[shape.index] : NULL;
    if (bound && bound->lengths && shape.op == IR_TABLE_LEN)
        return bound->lengths[shape.part];
    if (bound && bound->components)
        return bound->components[shape.part];
    const int skipped = bound ? bound->indices.count : 0, added = shape.op == IR_TABLE ? skipped : 0;
    ir_id *operands = ARENA_ARRAY(copy->scratch, ir_id, added + shape.operand_count);
    for (int i = 0; i < added; i++)
        operands[i] = bound->indices.items[i];
    for (int i = 0; i < shape.operand_count; i++)
        operands[added + i] = ir_is_back_edge(&shape, i) ? 0 : copy->copies[shape.operands[i]];
    shape.operands = operands;
    if (copy->is_inlined && ir_range_of(&shape))
        shape.part = IR_FINISHED_RANGE;
    shape.operand_count += added;
    if (bound)
        shape.index = bound->argument;
    if (shape.op == IR_TABLE_LEN)
        shape.part += skipped;
    return ir_add(copy->to, shape);
}

void transcript_replace(transcript *copy, ir_id old, ir_id id)
{
    const ir_value *value = ir_get(copy->from, old);
    copy->copies[old] = id;
    if (value->name)
        ir_offer_name(copy->to, id, value->name);
    ir_value *made = ir_get(copy->to, id);
    made->is_buffer |= value->is_buffer && made->operand_count;
    made->is_metric |= value->is_metric;
    /* A caller's range takes the place of the callee's, which said that a shift may leave the column. */
    made->is_defined |= value->is_defined || (copy->is_inlined && copy->to->range && ir_range_of(value));
}

void transcript_copy(transcript *copy, ir_id old)
{
    transcript_stand_at(copy, old);
    transcript_replace(copy, old, add_copy(copy, *ir_get(copy->from, old)));
}

void transcript_close(transcript *copy, ir_id old)
{
    const ir_value *value = ir_get(copy->from, old);
    for (int i = 1; i < min_int(value->operand_count, 3); i++)
        if (ir_is_back_edge(value, i))
            ir_close(copy->to, copy->copies[old], copy->copies[value->operands[i]]);
}

void transcript_copy_all(transcript *copy)
{
    int_vec copied = {0};
    for (ir_id id = 1; id < copy->from->values.count; id++)
        if (copy->is_live[id] && !copy->copies[id]) {
            transcript_copy(copy, id);
            VEC_PUSH(copy->scratch, &copied, id);
        }
    VEC_EACH (id, &copied)
        transcript_close(copy, *id);
}

void transcript_copy_proc(transcript *copy)
{
    transcript_copy_all(copy);
    VEC_EACH (old, &copy->from->stores) {
        ir_store store = *old;
        store.value = copy->copies[store.value];
        VEC_PUSH(copy->to->memory, &copy->to->stores, store);
    }
}

formula_point transcript_point(const transcript *copy, ir_id old)
{
    const ir_value *value = ir_get(copy->from, old);
    formula_point point = {.values[FORMULA_RESULT] = copy->copies[old]};
    for (int i = 0; i < value->operand_count; i++)
        point.values[i] = copy->copies[value->operands[i]];
    return point;
}

void transcript_name_derivative(transcript *copy, ir_id old, ir_id derivative)
{
    const char *name = old < copy->from->values.count ? ir_get(copy->from, old)->name : NULL;
    if (name && derivative && !ir_get(copy->to, derivative)->name)
        ir_offer_name(copy->to, derivative, arena_printf(copy->to->memory, "%s%s", copy->prefix, name));
}

void transcript_refuse(transcript *copy, ir_id old, const char *message, const char *hint)
{
    const ir_site *site = ir_user_site(ir_get(copy->from, old)->site);
    if (!copy->fault.message)
        copy->fault = (derive_fault){message, hint, site ? site->statement : copy->from->span};
}

void transcript_refuse_operation(transcript *copy, ir_id old)
{
    const char *name = ir_op_name(ir_get(copy->from, old)->op);
    transcript_refuse(copy, old, arena_printf(copy->to->memory, "'%s' cannot be derived", name),
                      "'with_derivative(x, like)' gives a value the derivative of another");
}

ir_id *derive_inline(ir_proc *caller, const ir_proc *callee, const derive_binding *bindings, const ir_id *levels,
                     arena *scratch)
{
    const ir_site *site = caller->site;
    arena own = {0};
    transcript copy = transcript_begin(callee, caller, &own);
    copy.bindings = bindings;
    copy.keeps_statement = copy.is_inlined = true;
    for (ir_id id = 1; id < callee->values.count; id++)
        if (ir_get(callee, id)->op == IR_LEVELS || ir_get(callee, id)->op == IR_LEVEL)
            copy.copies[id] = levels[ir_get(callee, id)->location];
    transcript_copy_all(&copy);
    ir_id *stored = ARENA_ARRAY(scratch, ir_id, callee->stores.count);
    for (int i = 0; i < callee->stores.count; i++)
        stored[i] = copy.copies[callee->stores.items[i].value];
    arena_free(&own);
    caller->site = site;
    caller->generation = 0;
    return stored;
}
