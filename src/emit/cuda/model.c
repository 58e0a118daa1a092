/* Prints MODEL.cu: each proc's kernels, and the entry point that launches them. */
#include "emit/cuda/emitter.h"

#include <string.h>

#include "emit/host/host.h"

enum { SIGNATURE_WIDTH = 112 };

static void print_argument_struct(const kernel_emitter *emit)
{
    text *out = emit->emit->out;
    text_gap(out);
    text_line(out, "// The arguments that the next kernel takes from device memory.");
    text_open(out, "struct %s_arguments {", emit->name);
    for (int i = 0; i < emit->kernel->params.count; i++)
        if (emit->kernel->params.items[i].is_buffered)
            text_line(out, "%s;", kernel_param_declaration(emit, i, ""));
    text_close(out, "};");
}

/* Several items to a line. */
static void print_list(text *out, const string_vec *items, const char *ending)
{
    text line = {.memory = out->memory};
    VEC_EACH (item, items) {
        const char *separator = item == &VEC_LAST(items) ? ending : ",";
        const char *piece = arena_printf(out->memory, "%s%s", *item, separator);
        if (line.length && line.length + strlen(piece) >= SIGNATURE_WIDTH) {
            text_line(out, "    %s", text_string(&line));
            line.length = 0;
        }
        text_printf(&line, "%s%s", line.length ? " " : "", piece);
    }
    text_line(out, "    %s", text_string(&line));
}

static void print_signature(const kernel_emitter *emit)
{
    const plan_kernel *kernel = emit->kernel;
    text *out = emit->emit->out;
    arena *memory = emit->emit->memory;
    const char *variant = kernel->schedule == PLAN_CHUNK ? "is_cut" : "in_shared";
    const bool has_variants = plan_describe_launch(kernel).tall_variant;
    if (has_variants)
        text_line(out, "template <bool %s> // %s", variant,
                  kernel->schedule == PLAN_CHUNK ? "whether several threads share a column, as suits the grid"
                                                 : "buffers that do not fit in shared memory go to global memory");
    const char *threads =
        has_variants && kernel->max_threads_fallback != kernel->max_threads
            ? arena_printf(memory, "%s ? %d : %d", variant, kernel->max_threads, kernel->max_threads_fallback)
            : arena_printf(memory, "%d", kernel->max_threads);
    text_line(out, "static __global__ void __launch_bounds__(%s, 1) %s(", threads, emit->name);

    string_vec params = {0};
    VEC_PUSH(memory, &params, "const fuse_shape shape");
    if (kernel->buffered_bytes)
        VEC_PUSH(memory, &params, arena_printf(memory, "const %s_arguments *__restrict__ more", emit->name));
    for (int i = 0; i < kernel->params.count; i++)
        if (!kernel->params.items[i].is_buffered)
            VEC_PUSH(memory, &params, kernel_param_declaration(emit, i, "__restrict__ "));
    print_list(out, &params, ")");
}

static kernel_emitter print_kernel(const proc_emitter *proc, int index, int *loop_count)
{
    cuda_kernel emit = {.common = kernel_begin(proc, index, "more", "static __device__ const")};
    const plan_kernel *kernel = emit.common.kernel;
    emit.print = (printer){proc->out,
                           proc->memory,
                           kernel->ir,
                           DIALECT_CUDA,
                           &cuda_access,
                           &emit,
                           emit.common.value_names,
                           .kernel = kernel,
                           .loop_count = loop_count,
                           .precede = cuda_print_prefetches,
                           .omits_const = plan_describe_launch(kernel).tall_variant};
    if (kernel->buffered_bytes)
        print_argument_struct(&emit.common);
    kernel_print_heading(&emit.common, index);
    print_signature(&emit.common);
    text_open(proc->out, "{");
    VEC_EACH (step, &kernel->steps)
        printer_declare_constants(&emit.print, &step->body, &emit.common.scope);
    cuda_print_steps(&emit);
    text_close(proc->out, "}");
    return emit.common;
}

static const char *variant_address(const kernel_emitter *emit, const fuse_kernel *launch, bool is_tall)
{
    if (!(is_tall ? launch->tall_variant : launch->usual_variant))
        return "NULL";
    return arena_printf(emit->emit->memory, "FUSE_KERNEL_ADDRESS(%s%s)", emit->name,
                        !launch->tall_variant ? ""
                        : is_tall             ? "<false>"
                                              : "<true>");
}

static const char *truth(bool holds)
{
    return holds ? "true" : "false";
}

static void print_description(const kernel_emitter *emit)
{
    static const char *const schedules[] = {"FUSE_POINTWISE", "FUSE_TILE", "FUSE_MARCH", "FUSE_CHUNK"};
    const fuse_kernel launch = plan_describe_launch(emit->kernel);
    text *out = emit->emit->out;
    text_line(out, "{\"%s\", %s, %s,", emit->name, variant_address(emit, &launch, false),
              variant_address(emit, &launch, true));
    text_line(out, " %s, FUSE_LEVEL_FASTEST, /* level lanes */ %s, /* faces */ %s, /* sweeps */ %s,",
              schedules[launch.schedule], truth(launch.has_level_lanes), truth(launch.has_faces),
              truth(launch.has_sweep));
    text_line(out,
              " /* columns, threads */ %d, %d, /* chunk */ %d, /* bounds */ %d, %d, sizeof(real), /* buffers */ %s, "
              "%d, %d, /* passes, their buffers */ %d, %d, %d, /* relay */ %d},",
              launch.columns, launch.threads, launch.chunk_levels, launch.max_threads, launch.max_threads_tall,
              kernel_level_slot(emit, NULL, true), launch.column_buffers, launch.profile_buffers, launch.passes,
              launch.wide_level_buffers, launch.wide_column_buffers, launch.relay_slots);
}

static void print_launch(const kernel_emitter *emit, int index)
{
    const plan_kernel *kernel = emit->kernel;
    text *out = emit->emit->out;
    arena *memory = emit->emit->memory;
    string_vec passed = {0}, buffered = {0};
    VEC_PUSH(memory, &passed, "NULL");
    if (kernel->buffered_bytes)
        VEC_PUSH(memory, &passed, "&call.arguments");
    for (int i = 0; i < kernel->params.count; i++) {
        const char *source = kernel_param_source(emit, i);
        if (kernel->params.items[i].is_buffered)
            VEC_PUSH(memory, &buffered, source);
        else
            VEC_PUSH(memory, &passed, arena_printf(memory, "(void *)&%s", source));
    }
    if (kernel->buffered_bytes) {
        text_open(out, "if (status == FUSE_OK) {");
        text_line(out, "const %s_arguments arguments = {", emit->name);
        print_list(out, &buffered, "};");
        text_line(out, "status = fuse_upload_arguments(&call, &arguments, %d);", kernel->buffered_bytes);
        text_close(out, "}");
    }
    text_open(out, "if (status == FUSE_OK) {");
    text_line(out, "void *parameters[] = {");
    print_list(out, &passed, "};");
    text_line(out, "status = fuse_launch(&call, %d, parameters);", index);
    text_close(out, "}");
}

static int most_buffered_bytes(const plan_proc *plan)
{
    int bytes = 0;
    VEC_EACH (kernel, &plan->kernels)
        bytes = max_int(bytes, kernel->buffered_bytes);
    return bytes;
}

static void print_entry(proc_emitter *proc, const kernel_emitter *kernels)
{
    const plan_proc *plan = proc->plan;
    text *out = proc->out;
    const char *name = text_c_string(proc->memory, plan->source->name);
    model_print_assertions(proc, DIALECT_CUDA);
    interface_open_entry(out, proc->program, plan->source, "cuda", plan->scratch_count);
    if (plan->kernels.count > 0) {
        text_line(out, "const fuse_range range(%s);", name);
        model_print_row_limits(proc);
        model_print_host(proc, DIALECT_CUDA);
        text_gap(out);
        const char *storage = "static ";
        VEC_EACH (kernel, &plan->kernels)
            storage = kernel_has_growing_arrays(kernel) ? "" : storage;
        text_open(out, "%sconst fuse_kernel kernels[] = {", storage);
        for (int i = 0; i < plan->kernels.count; i++)
            print_description(&kernels[i]);
        text_close(out, "};");
        text_line(out, "%sconst fuse_proc proc = {%s, &fuse_cuda_calls, kernels, %d, /* scratch fields */ %d,", storage,
                  name, plan->kernels.count, plan->scratch_count);
        text_line(out, "                               /* argument bytes */ %d, /* parameter limit */ %d};",
                  most_buffered_bytes(plan), plan->ir->options->param_limit);
        text_line(out, "fuse_launches call;");
        text_line(out, "fuse_status status = fuse_begin_launches(&call, ctx, &proc, grid);");
    }
    for (int i = 0; i < plan->kernels.count; i++)
        print_launch(&kernels[i], i);
    text_line(out, "return %s;", plan->kernels.count > 0 ? "status" : "FUSE_OK");
    text_close(out, "}");
}

void cuda_print_model(text *out, const ir_program *program, const plan_vec *plans)
{
    bool uploads = false;
    VEC_EACH (plan, plans)
        uploads |= most_buffered_bytes(*plan) > 0;
    const char *opening =
        arena_printf(out->memory,
                     "// Build it with: nvcc -c, beside fuse_runtime.c.\n"
                     "#ifdef __NVCC__\n"
                     "#pragma nv_diag_suppress 177, 550 // not every kernel uses every index that it is given\n"
                     "#endif\n"
                     "#define FUSE_UPLOAD_PARAM_LIMIT %d\n",
                     uploads ? program->options->param_limit : 0);
    model_print_preamble(out, program, opening, "fuse_device.cuh");
    int loop_count = 0;
    VEC_EACH (plan, plans) {
        arena memory = {0};
        proc_emitter proc = model_begin_proc(out, &memory, program, *plan);
        kernel_emitter *kernels = ARENA_ARRAY(&memory, kernel_emitter, (*plan)->kernels.count);
        for (int i = 0; i < (*plan)->kernels.count; i++)
            kernels[i] = print_kernel(&proc, i, &loop_count);
        print_entry(&proc, kernels);
        arena_free(&memory);
    }
}
