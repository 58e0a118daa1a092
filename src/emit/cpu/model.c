/* Prints MODEL_cpu.c. A kernel works on one tile of columns. */
#include "emit/cpu/emitter.h"

#include "emit/host/host.h"

static const char *const locations[] = {"", "FUSE_ON_COLUMNS", "FUSE_ON_CENTERS", "FUSE_ON_FACES"};

/* Fields other than profiles, tables and long arrays reach the kernel as the tile's planes. */
static bool is_member(const plan_kernel *kernel, const plan_param *param)
{
    if (param->kind == PARAM_UNIFORM || param->kind == PARAM_ARRAY)
        return true;
    const ir_argument *argument = &kernel->ir->arguments.items[param->index];
    VEC_EACH (place, &kernel->places)
        if (place->components && place->kind == PLACE_ARGUMENT && place->argument == param->index)
            return true;
    return argument->is_profile || argument->table_rank;
}

static bool has_members(const plan_kernel *kernel)
{
    VEC_EACH (param, &kernel->params)
        if (is_member(kernel, param))
            return true;
    return false;
}

static void print_argument_struct(const kernel_emitter *emit)
{
    text *out = emit->emit->out;
    text_gap(out);
    text_open(out, "typedef struct {");
    for (int i = 0; i < emit->kernel->params.count; i++)
        if (is_member(emit->kernel, &emit->kernel->params.items[i]))
            text_line(out, "%s;", kernel_param_declaration(emit, i, ""));
    text_close(out, arena_printf(emit->emit->memory, "} %s_arguments;", emit->name));
}

static void print_kernel(cpu_kernel *emit, const proc_emitter *proc, int index)
{
    text *out = proc->out;
    emit->common = kernel_begin(proc, index, "arguments", "static const");
    const plan_kernel *kernel = emit->common.kernel;
    emit->planes = ARENA_ARRAY(proc->memory, int, kernel->places.count);
    emit->cursor_names = ARENA_ARRAY(proc->memory, const char *, kernel->places.count);
    emit->print = (printer){out,
                            proc->memory,
                            kernel->ir,
                            DIALECT_VECTOR,
                            kernel->has_level_lanes ? &cpu_level_lanes : &cpu_column_lanes,
                            emit,
                            emit->common.value_names,
                            .kernel = kernel,
                            .precede = cpu_prefetch_before,
                            .omits_const = true};
    names_claim(&emit->common.scope, "is_running", "");
    names_claim(&emit->common.scope, "is_outer", "");
    if (has_members(kernel))
        print_argument_struct(&emit->common);
    kernel_print_heading(&emit->common, index);
    text_line(out, "static void %s(const fuse_tile *restrict tile, const void *restrict more)", emit->common.name);
    text_open(out, "{");
    if (has_members(kernel))
        text_line(out, "const %s_arguments *restrict arguments = more;", emit->common.name);
    text_line(out, "const int levels = tile->levels;");
    if (plan_is_narrow(kernel))
        text_line(out, "const int64_t width = FUSE_NARROW_WIDTH, stride = %swidth;",
                  kernel->ir->options->is_top_down ? "-" : "");
    else
        text_line(out, "const int64_t width = tile->width, stride = tile->stride;");
    if (kernel->has_level_lanes && kernel->stream_count)
        text_line(out, "enum { fuse_streams = %d }; // fields that share what the cache can fetch at once",
                  kernel->stream_count);
    VEC_EACH (step, &kernel->steps)
        printer_declare_constants(&emit->print, &step->body, &emit->common.scope);
    cpu_declare_places(emit);
    VEC_EACH (step, &kernel->steps)
        cpu_print_step(emit, step);
    text_close(out, "}");
}

/* The scratch profiles lie after the scratch fields. */
static const char *field_source(const proc_emitter *proc, int index)
{
    const ir_argument *argument = &proc->plan->ir->arguments.items[index];
    if (!argument->is_scratch)
        return kernel_field_source(proc, index);
    const int slot = proc->plan->scratch_slots[index];
    if (argument->is_profile)
        return arena_printf(proc->memory, "(void *)(scratch + fuse_scratch_bytes(grid, %d, %d))",
                            proc->plan->scratch_count, slot);
    return arena_printf(proc->memory, "scratch + fuse_scratch_bytes(grid, %d, 0)", slot);
}

static void print_plane(const cpu_kernel *emit, const plan_place *place)
{
    const proc_emitter *proc = emit->common.emit;
    const ir_argument *argument = &emit->common.kernel->ir->arguments.items[place->argument];
    const char *field = field_source(proc, place->argument);
    const char *use = !place->is_written ? "FUSE_LOADS" : place->is_read ? "FUSE_LOADS | FUSE_STORES" : "FUSE_STORES";
    const bool has_strides = plan_has_strides(emit->common.kernel->ir, place->argument);
    text_line(proc->out, "{%s, sizeof(%s), %s, %s, %d, %d, %s%s},", field, kernel_element_type(place->type),
              locations[place->location], use, place->component, argument->components, has_strides ? field : "{0, 0}",
              has_strides ? "_strides" : "");
}

static const char *truth(bool holds)
{
    return holds ? "true" : "false";
}

static void print_description(const cpu_kernel *emit)
{
    const plan_kernel *kernel = emit->common.kernel;
    enum { ASSUMED_PASSES = 16, MOST_COST = 1 << 24 };
    int windows = 0, head_start = 0, loops = 0, cost = emit->plane_count;
    VEC_EACH (step, &kernel->steps) {
        windows = max_int(windows, kernel->has_level_lanes ? 0 : step->body.windows.count);
        loops += !step->loop ? 0 : step->kind == STEP_LOOP ? 1 : -1;
        cost = min_int(cost + plan_step_cost(step) * (1 + loops * ASSUMED_PASSES), MOST_COST);
        head_start += step->head_start;
    }
    int homes = 0;
    VEC_EACH (place, &kernel->places)
        homes += place->home != 0;
    text *out = emit->print.out;
    text_line(out, "%sconst fuse_cpu_kernel kernel = {", kernel_has_growing_arrays(kernel) ? "" : "static ");
    text_line(out, "    .run = %s, .lanes = %s, .location = %s, .plane_count = %d,", emit->common.name,
              kernel->schedule == PLAN_POINTWISE ? "FUSE_POINT_LANES"
              : kernel->has_level_lanes          ? "FUSE_LEVEL_LANES"
                                                 : "FUSE_COLUMN_LANES",
              locations[ir_wider(IR_COLUMN, kernel->steps.items->location)], emit->plane_count);
    text_line(out, "    .level_buffers = %s, .column_buffers = %d, .windows = %d, .fields_as_buffers = %d, .cost = %d,",
              kernel_level_slot(&emit->common, NULL, true), kernel->slot_counts[PLACE_COLUMN], windows, homes, cost);
    const plan_choice *choice = &kernel->choice;
    text_line(out, "    .most_columns = %d, .band = %d, .is_light = %s, .is_narrow = %s,", choice->cpu_columns,
              choice->cpu_band, truth(plan_is_light(kernel)), truth(plan_is_narrow(kernel)));
    text_line(out, "    .prefetches = %s, .head_start = %d};", truth(choice->cpu_prefetch), head_start);
}

static void print_run(const cpu_kernel *emit)
{
    const plan_kernel *kernel = emit->common.kernel;
    text *out = emit->print.out;
    text_open(out, "if (status == FUSE_OK) {");
    print_description(emit);
    text_open(out, "const fuse_plane planes[] = {");
    for (int i = 1; i < kernel->places.count; i++)
        if (emit->planes[i] >= 0)
            print_plane(emit, &kernel->places.items[i]);
    if (emit->plane_count == 0)
        text_line(out, "{0}");
    text_close(out, "};");
    if (has_members(kernel)) {
        text_open(out, "const %s_arguments arguments = {", emit->common.name);
        VEC_EACH (param, &kernel->params)
            if (is_member(kernel, param))
                text_line(out, "%s,",
                          param->kind == PARAM_FIELD
                              ? field_source(emit->common.emit, param->index)
                              : kernel_param_source(&emit->common, (int)(param - kernel->params.items)));
        text_close(out, "};");
    }
    text_line(out, "status = fuse_run_on_cpu(ctx, %s, &kernel, planes, %s);",
              plan_writes_profiles(kernel->ir) ? "&(fuse_grid){.columns = 1, .levels = grid->levels}" : "grid",
              has_members(kernel) ? "&arguments" : "NULL");
    text_close(out, "}");
}

static void print_entry(proc_emitter *proc, const cpu_kernel *kernels)
{
    const plan_proc *plan = proc->plan;
    text *out = proc->out;
    const int scratch_count = plan->scratch_count + plan->profile_count;
    model_print_assertions(proc, DIALECT_C);
    interface_open_entry(out, proc->program, plan->source, "cpu", scratch_count);
    model_print_row_limits(proc);
    model_print_host(proc, DIALECT_C);
    text_gap(out);
    if (scratch_count)
        text_line(
            out,
            "char *scratch = fuse_host_scratch(ctx, 1, fuse_scratch_bytes(grid, /* fields */ %d, /* profiles */ %d));",
            plan->scratch_count, plan->profile_count);
    text_line(out, "fuse_status status = %s;", scratch_count ? "scratch ? FUSE_OK : FUSE_OUT_OF_MEMORY" : "FUSE_OK");
    for (int i = 0; i < plan->kernels.count; i++)
        print_run(&kernels[i]);
    text_line(out, "return status;");
    text_close(out, "}");
}

void cpu_print_model(text *out, const ir_program *program, const plan_vec *plans)
{
    text opening = {.memory = out->memory};
    text_put(&opening,
             "// Build it with: cc -O3 -march=native -fopenmp -c, beside fuse_runtime.c, and link with -lm.\n"
             "#pragma GCC diagnostic ignored \"-Wunused-variable\" // not every kernel uses all that it is given\n"
             "#pragma GCC diagnostic ignored \"-Wunused-parameter\"\n");
    text_put(&opening, "#ifdef __INTEL_LLVM_COMPILER\n"
                       "#pragma float_control(precise, on) // icx reorders sums by default\n"
                       "#endif\n");
    if (program->options->is_strict)
        text_put(&opening, "#ifdef __clang__\n"
                           "#pragma STDC FP_CONTRACT OFF\n"
                           "#else\n"
                           "#pragma GCC optimize(\"fp-contract=off\")\n"
                           "#endif\n");
    model_print_preamble(out, program, text_string(&opening), "fuse_cpu.h");
    VEC_EACH (plan, plans) {
        arena memory = {0};
        proc_emitter proc = model_begin_proc(out, &memory, program, *plan);
        cpu_kernel *kernels = ARENA_ARRAY(&memory, cpu_kernel, (*plan)->kernels.count);
        for (int i = 0; i < (*plan)->kernels.count; i++)
            print_kernel(&kernels[i], &proc, i);
        print_entry(&proc, kernels);
        arena_free(&memory);
    }
}
