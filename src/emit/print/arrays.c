/* What the kernels of every target share for long arrays: the heads of counted loops, and the sizes of arrays and
 * tables. */
#include "emit/print/print.h"

static const char *counter_name(const kernel_emitter *emit, ir_id loop)
{
    const ir_proc *ir = emit->kernel->ir;
    for (ir_id id = loop; id < ir->values.count; id++)
        if (ir_get(ir, id)->op == IR_INDEX && ir_get(ir, id)->operands[0] == loop)
            return emit->value_names[id];
    return "pass";
}

void kernel_begin_counted_loop(kernel_emitter *emit, printer *print, const plan_step *head)
{
    const char *name = counter_name(emit, head->loop);
    emit->counter_names[head->loop] = names_claim(&emit->scope, name, "");
    emit->end_name = names_claim(&emit->scope, name, "_end");
    printer_begin_body(print, head, &head->body, &emit->scope);
    text_gap(print->out);
    text_line(print->out, "// %s", printer_site_label(print->memory, head->site));
    text_line(print->out, "const int32_t %s = %s;", emit->end_name,
              printer_written_out(print, head->bounds[IR_LOOP_END]));
}

/* The most passes that can run at once, from the one whose counter is `first`. */
static const char *most_passes(kernel_emitter *emit, printer *print, const char *first, const char *most)
{
    const plan_step *head = print->step;
    const char *counter = emit->counter_names[head->loop];
    emit->counter_names[head->loop] = first;
    VEC_EACH (clamp, &head->clamps) {
        const char *position = printer_written_out(print, clamp->position);
        most = arena_printf(print->memory, "fuse_count_unclamped(%s, %s, %s)", most, position,
                            printer_written_out(print, clamp->last));
    }
    emit->counter_names[head->loop] = counter;
    return most;
}

const char *kernel_open_counted_loop(kernel_emitter *emit, printer *print, const plan_step *head,
                                     const char *side_by_side, const char *suffix)
{
    const char *counter = emit->counter_names[head->loop], *end = emit->end_name;
    const char *variable = *suffix ? names_claim(&emit->scope, counter, suffix) : counter;
    const char *first = printer_written_out(print, head->bounds[IR_START]);
    if (emit->kernel->target == PLAN_CUDA)
        text_line(print->out, "#pragma unroll 1");
    const bool is_upward = ir_get(print->ir, head->loop)->index > 0;
    if (side_by_side)
        text_open(print->out,
                  "for (int32_t %s = %s, lanes; (lanes = fuse_count_passes(%s, %s, %s)) > 0; %s += lanes) {", variable,
                  first, variable, end, most_passes(emit, print, variable, side_by_side), variable);
    else
        text_open(print->out, "for (int32_t %s = %s; %s %c %s; %s%s) {", counter, first, counter, is_upward ? '<' : '>',
                  end, counter, is_upward ? "++" : "--");
    return variable;
}

const char *kernel_array_components(const kernel_emitter *emit, const plan_place *place, bool is_in_entry)
{
    const ir_value *count = ir_get(emit->kernel->ir, place->components);
    if (count->op == IR_CONST)
        return arena_printf(emit->emit->memory, "%d", (int)count->number);
    return is_in_entry ? emit->emit->exports[count->index] : kernel_param(emit, PARAM_UNIFORM, count->index, 0);
}

const char *kernel_level_slot(const kernel_emitter *emit, const plan_place *place, bool is_in_entry)
{
    const plan_kernel *kernel = emit->kernel;
    arena *memory = emit->emit->memory;
    const int own = place ? place->slot : kernel->slot_counts[PLACE_LEVELS];
    const char *slot = arena_printf(memory, "%d", own);
    VEC_EACH (other, &kernel->places)
        if (plan_place_grows(kernel, other) && other->slot < own)
            slot = arena_printf(memory, "fuse_add_buffers(%s, %s - 1)", slot,
                                kernel_array_components(emit, other, is_in_entry));
    return slot;
}

bool kernel_has_growing_arrays(const plan_kernel *kernel)
{
    VEC_EACH (place, &kernel->places)
        if (plan_place_grows(kernel, place))
            return true;
    return false;
}

const char *kernel_table_extent(const kernel_emitter *emit, const ir_value *look_up, int index)
{
    const ir_argument *table = &emit->kernel->ir->arguments.items[look_up->index];
    if (look_up->part == IR_BY_ROW && index == 0)
        return "INT32_MAX";
    const int dimension = look_up->part == IR_BY_ROW ? table->table_rank - 1 : index;
    const ir_extent extent = ir_extent_of(table, dimension);
    return extent.kind == IR_EXTENT_CONSTANT ? arena_printf(emit->emit->memory, "INT64_C(%d)", extent.count)
                                             : kernel_param(emit, PARAM_EXTENT, look_up->index, dimension);
}

const char *kernel_table_offset(const kernel_emitter *emit, const ir_value *look_up, const char **indices, int count)
{
    arena *memory = emit->emit->memory;
    const char *offset = NULL;
    for (int i = 0; i < count; i++) {
        const char *extent = kernel_table_extent(emit, look_up, i);
        const char *clamped = look_up->part == IR_BY_ROW && i == 0
                                  ? arena_printf(memory, "(%s)", indices[i])
                                  : arena_printf(memory, "fuse_clamp_index(%s, %s)", indices[i], extent);
        offset =
            offset ? arena_printf(memory, i > 1 ? "(%s) * %s + %s" : "%s * %s + %s", offset, extent, clamped) : clamped;
    }
    return offset ? offset : "0";
}

void model_print_row_limits(const proc_emitter *emit)
{
    enum { MOST_ENTRIES_IN_ROW = (1 << 29) - 1 }; /* so that 32 bits count its bytes */
    const ir_proc *ir = emit->plan->ir;
    bool *is_checked = ARENA_ARRAY(emit->memory, bool, ir->arguments.count);
    VEC_EACH (look_up, &ir->values) {
        if (look_up->op != IR_TABLE || look_up->part != IR_BY_ROW || is_checked[look_up->index])
            continue;
        is_checked[look_up->index] = true;
        const ir_argument *table = &ir->arguments.items[look_up->index];
        text rows = {.memory = emit->memory};
        for (int i = 0; i < table->table_rank - 1; i++)
            text_printf(&rows, "%s%s_len[%d]", i ? " * " : "", kernel_field_source(emit, look_up->index), i);
        const char *message = arena_printf(
            emit->memory,
            "%s: '%s' has more than %d rows, or more than %d entries in one, which is too many for a loop along them",
            ir->name, table->name, INT32_MAX, MOST_ENTRIES_IN_ROW);
        text_line(emit->out, "if (%s > INT32_MAX || %s_len[%d] > %d)", text_string(&rows),
                  kernel_field_source(emit, look_up->index), table->table_rank - 1, MOST_ENTRIES_IN_ROW);
        text_line(emit->out, "    return fuse_refuse_call(ctx, %s);", text_c_string(emit->memory, message));
    }
}
