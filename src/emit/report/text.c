/* `fusec explain`: the plan, for people. */
#include <string.h>

#include "emit/report/facts.h"
#include "emit/report/report.h"

enum { LABEL_WIDTH = 12, ROW_WIDTH = 100, MOST_QUOTED_BYTES = 72 };

/* A label, and beside it words that wrap. */
static void print_row(text *out, const char *label, const char *words)
{
    for (const char *rest = text_for_comment(out->memory, words); *rest; label = "") {
        size_t length = strcspn(rest, " ");
        while (rest[length] && length + 1 + strcspn(rest + length + 1, " ") <= ROW_WIDTH)
            length += 1 + strcspn(rest + length + 1, " ");
        text_line(out, "%-*s%.*s", LABEL_WIDTH, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
    }
}

static void print_names(text *out, const char *label, const string_vec *names)
{
    text list = {.memory = out->memory};
    VEC_EACH (name, names)
        text_printf(&list, "%s%s", name == names->items ? "" : ", ", *name);
    print_row(out, label, names->count ? text_string(&list) : "no field");
}

static void print_bytes(text *out, const facts_bytes *bytes)
{
    text row = {.memory = out->memory};
    text_printf(&row, "%.1f a point", bytes->moved);
    if (bytes->floor > 0 && bytes->unfused > 0)
        text_printf(&row, ": %.2f x the floor of %.1f, and %.2f x the %.1f of --no-fuse", bytes->moved / bytes->floor,
                    bytes->floor, bytes->moved / bytes->unfused, bytes->unfused);
    print_row(out, "bytes", text_string(&row));
}

static void put_share(text *row, int bytes, const char *unit)
{
    if (bytes)
        text_printf(row, "%s%d bytes a %s", row->length ? ", " : "", bytes, unit);
}

static const char *describe_shared_memory(arena *memory, const facts_launch *launch)
{
    text shares = {.memory = memory};
    put_share(&shares, launch->bytes_per_point, "point");
    put_share(&shares, launch->bytes_per_column, "column");
    put_share(&shares, launch->bytes_per_level, "level");
    if (!shares.length)
        return "none";
    if (launch->has_global_buffers && launch->shared_bytes)
        return arena_printf(memory,
                            "%d bytes a block (%d bytes a column); its buffers (%d bytes a point) are in global memory",
                            launch->shared_bytes, launch->bytes_per_column, launch->bytes_per_point);
    if (launch->has_global_buffers)
        return arena_printf(memory, "none: its buffers (%s) are in global memory", text_string(&shares));
    return arena_printf(memory, "%d bytes a block (%s)", launch->shared_bytes, text_string(&shares));
}

static void print_budgets(text *out, const facts_kernel *facts)
{
    arena *memory = out->memory;
    const plan_kernel *kernel = facts->kernel;
    const config *options = kernel->ir->options;
    const facts_launch *launch = &facts->launch;
    const int budget = plan_register_budget(options);
    print_row(out, "parameters",
              arena_printf(memory, "%d of %d bytes%s", kernel->param_bytes, options->param_limit,
                           kernel->buffered_bytes
                               ? arena_printf(memory, ", and %d more in the argument buffer", kernel->buffered_bytes)
                               : ""));
    print_row(out, "registers",
              arena_printf(memory, "about %d of %d%s", kernel->registers, budget,
                           kernel->registers > budget ? "; no cut would lower that by much" : ""));
    print_row(out, "block",
              arena_printf(memory, "%d threads%s", launch->threads,
                           launch->columns ? arena_printf(memory, " on %d columns", launch->columns) : ""));
    print_row(out, "shared", describe_shared_memory(memory, launch));
}

static const char *quote_line(arena *memory, const facts_line *line)
{
    const char *code = source_line_text(memory, line->file, line->line);
    code += strspn(code, " \t");
    size_t length = strcspn(code, "#");
    while (length > 0 && strchr(" \t", code[length - 1]))
        length--;
    if (length <= MOST_QUOTED_BYTES)
        return arena_string(memory, code, length);
    length = MOST_QUOTED_BYTES;
    while ((code[length] & 0xc0) == 0x80)
        length--;
    return arena_printf(memory, "%.*s ...", (int)length, code);
}

static void print_source(text *out, const facts_source *source)
{
    arena *memory = out->memory;
    VEC_EACH (file, &source->files)
        print_row(out, file == source->files.items ? "source" : "",
                  arena_printf(memory, "%s:%s", source_file_name(file->file), facts_line_ranges(memory, file)));
    VEC_EACH (line, &source->costliest)
        text_line(out, "%-*s%2.0f%% %s", LABEL_WIDTH, line == source->costliest.items ? "costliest" : "",
                  100 * line->cost / source->cost,
                  text_for_comment(memory, arena_printf(memory, "%s:%d: %s", source_file_name(line->file), line->line,
                                                        quote_line(memory, line))));
}

static void print_kernel(text *out, const facts_kernel *facts, plan_target target)
{
    text_gap(out);
    text_open(out, "kernel %s", facts->name);
    print_row(out, "schedule", facts->schedule);
    print_row(out, "choice", plan_choice_text(out->memory, &facts->kernel->choice, target));
    print_names(out, "reads", &facts->reads);
    print_names(out, "writes", &facts->writes);
    print_bytes(out, &facts->bytes);
    if (target == PLAN_CUDA)
        print_budgets(out, facts);
    print_source(out, &facts->source);
    print_row(out, "split", facts->kernel->split_reason ? facts->kernel->split_reason : "no");
    out->indent--;
}

static void print_proc(text *out, const ir_program *program, const plan_proc *plan)
{
    const facts_proc facts = facts_gather(out->memory, program, plan);
    const ir_proc *proc = plan->source;
    text_open(out, "proc %s (%s:%d) on %s: %d kernel%s, for %d or more levels", proc->name,
              text_for_comment(out->memory, source_file_name(proc->span.file)),
              source_line_number(proc->span.file, proc->span.begin), plan->target == PLAN_CUDA ? "cuda" : "cpu",
              facts.kernels.count, facts.kernels.count == 1 ? "" : "s", proc->min_levels);
    if (facts.kernels.count > 1) {
        print_bytes(out, &facts.bytes);
        print_row(out, "scratch",
                  arena_printf(out->memory, "%d field%s", plan->scratch_count, plan->scratch_count == 1 ? "" : "s"));
    }
    VEC_EACH (kernel, &facts.kernels)
        print_kernel(out, kernel, plan->target);
    out->indent--;
    text_gap(out);
}

static bool has_field_of_free_extent(const ir_program *program)
{
    VEC_EACH (proc, &program->procs)
        VEC_EACH (argument, &(*proc)->arguments)
            if (!argument->table_rank && ir_has_run_time_extents(argument))
                return true;
    return false;
}

void report_print_text(text *out, const ir_program *program, const plan_vec plans[2])
{
    for (plan_target target = PLAN_CUDA; target <= PLAN_CPU; target++)
        VEC_EACH (plan, &plans[target])
            print_proc(out, program, *plan);
    text_printf(out, "Bytes, registers and costs are estimates, for %d columns of %d levels", PLAN_TYPICAL_COLUMNS,
                PLAN_TYPICAL_LEVELS);
    if (program->options->for_cuda)
        text_printf(out, " on NVIDIA's %s", plan_find_device(program->options)->name);
    if (has_field_of_free_extent(program))
        text_printf(out, ", with %d for each '..'", IR_TYPICAL_EXTENT);
    text_put(out, ".\n");
}
