/* The part of an entry point that totals add. runtime/core/totals.h has the method. */
#include "emit/host/names.h"

static const char *count_components(arena *memory, const ir_argument *total, const char *field)
{
    return ir_has_run_time_extents(total)
               ? arena_printf(memory, "fuse_count_elements(%s_len, %d)", field, ir_rank(total))
               : arena_printf(memory, "%d", total->components);
}

static void describe_total(text *out, const config *options, const ir_argument *total)
{
    static const char *const levels[] = {
        [IR_COLUMN] = "1", [IR_CENTER] = "grid->levels", [IR_FACE] = "grid->levels + 1"};
    const char *field = arena_printf(out->memory, "fields->%s", interface_argument_name(out->memory, total));
    const char *adds = total->intent == IR_INOUT ? "true" : "false";
    if (total->table_rank)
        text_line(out, "fuse_table_total(%s, %s_len, %d, /* adds */ %s),", field, field, total->table_rank, adds);
    else
        text_line(out, "fuse_field_total(%s, grid, %s, %s, %s, /* adds */ %s),", field, levels[total->location],
                  count_components(out->memory, total, field),
                  interface_has_strides(options, total) ? arena_printf(out->memory, "%s_strides.component", field)
                                                        : "0",
                  adds);
}

void interface_print_summing(text *out, const ir_proc *proc, int scratch_fields)
{
    const char *name = interface_proc_name(out->memory, proc);
    text_gap(out);
    if (proc->options->keeps_sums)
        text_line(out, "int64_t *fuse_kept_sums; // set by `fusec run`, whose calls are batches of one sum");
    text_line(out, "// The kernels write each column's terms of the totals, which are then added exactly.");
    text_line(out, "__attribute__((noinline)) static");
    text_line(out, "%s", interface_prototype(out->memory, proc, "summed"));
    text_open(out, "{");
    text_open(out, "fuse_total totals[] = {");
    VEC_EACH (argument, &proc->arguments)
        if (ir_is_total(argument))
            describe_total(out, proc->options, argument);
    text_close(out, "};");
    text_line(out, "const int count = (int)(sizeof totals / sizeof *totals);");
    text_line(out, "fuse_status status = fuse_begin_totals(ctx, grid, /* scratch fields */ %d, totals, count, %s);",
              scratch_fields, proc->options->keeps_sums ? "fuse_kept_sums" : "NULL");
    text_line(out, "%s_fields with_terms = *fields;", name);
    int number = 0;
    VEC_EACH (argument, &proc->arguments) {
        const char *member = interface_argument_name(out->memory, argument);
        if (ir_is_total(argument))
            text_line(out, "with_terms.%s = totals[%d].terms;", member, number++);
        if (ir_is_total(argument) && interface_has_strides(proc->options, argument))
            text_line(out, "with_terms.%s_strides.block = with_terms.%s_strides.component = 0;", member, member);
    }
    text_line(out, "if (status == FUSE_OK && grid->columns > 0)");
    text_line(out, "    status = %s_checked(ctx, grid, params, &with_terms);", name);
    text_line(out, "return status == FUSE_OK ? fuse_finish_totals(ctx, totals, count) : status;");
    text_close(out, "}");
}
