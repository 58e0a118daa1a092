/* The loops and barriers of the three GPU schedules, around the plan's bodies. */
#include "emit/cuda/emitter.h"
#include "emit/cuda/limits.h"

static text *out_of(const cuda_kernel *emit)
{
    return emit->common.emit->out;
}

static const char *mask_of(const cuda_kernel *emit, const plan_step *step)
{
    return emit->common.place_names[step->mask];
}

static void print_column_work(cuda_kernel *emit, const plan_step *step)
{
    text *out = out_of(emit);
    if (emit->common.kernel->schedule != PLAN_TILE) {
        text_open(out, "{");
    } else {
        text_open(out, "if (seat.own < tile.columns%s) {",
                  step->mask ? arena_printf(emit->print.memory, " && %s(seat.own)", mask_of(emit, step)) : "");
        text_line(out, "const int c = seat.own;");
        cuda_locate_column(emit, step, "tile.first + c");
    }
    if (step->kind == STEP_MARCH) {
        cuda_print_march(emit, step);
    } else {
        cuda_open_if_needed(&emit->print, NULL, NULL);
        cuda_compute_in_registers(emit);
        printer_print_body(&emit->print);
        if (cuda_open_fills(&emit->print))
            printer_print_fills(&emit->print);
        cuda_close_if_needed(&emit->print);
    }
    text_close(out, "}");
}

void cuda_open_columns(const cuda_kernel *emit, const plan_step *step)
{
    text *out = out_of(emit);
    text_line(out, "#pragma unroll 1");
    text_open(out, "for (int c = seat.c; c < tile.columns; c += seat.step) {");
    if (step->mask) {
        text_line(out, "if (!%s(c))", mask_of(emit, step));
        text_line(out, "    continue;");
    }
    cuda_locate_column(emit, step, "tile.first + c");
}

static void print_parallel_step(cuda_kernel *emit, const plan_step *step)
{
    cuda_open_columns(emit, step);
    cuda_print_points(emit, step);
    text_close(out_of(emit), "}");
}

static void print_profile_step(cuda_kernel *emit, const plan_step *step)
{
    text_open(out_of(emit), "for (int k = threadIdx.x; k < %s; k += blockDim.x) {",
              printer_level_count(step->location));
    printer_print_body(&emit->print);
    text_close(out_of(emit), "}");
}

static void print_loop_head(cuda_kernel *emit, const plan_step *step)
{
    text *out = out_of(emit);
    text_gap(out);
    text_line(out, "// %s", printer_site_label(emit->print.memory, step->site));
    if (emit->common.kernel->schedule == PLAN_TILE) {
        if (step->is_side_by_side) /* another thread has set the cell that this one reads */
            text_line(out, "__syncthreads();");
        text_open(out, "while (__syncthreads_or(seat.own < %s && %s(seat.own))) {",
                  cuda_mask_cells(&emit->common.kernel->places.items[step->mask]), mask_of(emit, step));
        return;
    }
    const int number = (*emit->print.loop_count)++;
    text_line(out, "FUSE_LOOP_ENTER(%d);", number);
    text_open(out, "while (%s) {", mask_of(emit, step));
    text_line(out, "FUSE_LOOP_PASS(%d);", number);
}

static void print_tile_barrier(const cuda_kernel *emit)
{
    if (emit->common.kernel->schedule == PLAN_TILE)
        text_line(out_of(emit), "__syncthreads();");
}

static void print_counted_head(cuda_kernel *emit, const plan_step *step)
{
    if (plan_step_shares_out_passes(emit->common.kernel, step)) {
        cuda_open_passes(emit, step);
    } else {
        kernel_begin_counted_loop(&emit->common, &emit->print, step);
        kernel_open_counted_loop(&emit->common, &emit->print, step, NULL, "");
    }
    print_tile_barrier(emit);
}

static void print_step(cuda_kernel *emit, const plan_step *step)
{
    text *out = out_of(emit);
    if (step->kind == STEP_BARRIER) {
        text_line(out, "__syncthreads();");
    } else if (step->kind == STEP_LOOP) {
        (step->loop ? print_counted_head : print_loop_head)(emit, step);
    } else if (step->kind == STEP_END_LOOP) {
        if (step->is_side_by_side && !step->loop)
            print_tile_barrier(emit);
        text_close(out, "}");
        if (plan_step_shares_out_passes(emit->common.kernel, step) && emit->passes->limits.count > 0)
            text_close(out, "}");
        if (step->loop)
            print_tile_barrier(emit);
    } else {
        printer_begin_body(&emit->print, step, &step->body, &emit->common.scope);
        text_gap(out);
        text_line(out, "// %s", kernel_step_title(step));
        (step->is_side_by_side         ? cuda_print_passes
         : step->kind == STEP_PARALLEL ? print_parallel_step
         : step->kind == STEP_PROFILE  ? print_profile_step
                                       : print_column_work)(emit, step);
    }
}

static void print_pointwise(cuda_kernel *emit)
{
    text *out = out_of(emit);
    const plan_step *step = emit->common.kernel->steps.items;
    text_line(out, "const fuse_point point = fuse_find_point(shape, %s);", printer_level_count(step->location));
    text_line(out, "if (!point.exists)");
    text_line(out, "    return;");
    text_line(out, "const int k = point.k;");
    cuda_locate_column(emit, step, NULL);
    cuda_declare_places(emit);
    text_gap(out);
    printer_begin_body(&emit->print, step, &step->body, &emit->common.scope);
    printer_print_body(&emit->print);
}

static void begin_march(cuda_kernel *emit)
{
    text *out = out_of(emit);
    text_line(out, "const int64_t column = fuse_thread_number();");
    text_line(out, "if (column >= shape.columns)");
    text_line(out, "    return;");
    cuda_locate_column(emit, NULL, "column");
    if (emit->common.kernel->slot_counts[PLACE_LEVELS])
        text_line(out, "const int c = threadIdx.x;");
}

static void begin_chunk(cuda_kernel *emit)
{
    const plan_kernel *kernel = emit->common.kernel;
    const plan_step *march = &VEC_LAST(&kernel->steps);
    const char *top = plan_describe_launch(kernel).has_faces ? "levels" : "levels - 1";
    text_line(out_of(emit), "const fuse_chunk chunk = fuse_begin_chunk(shape, is_cut, %s, %d);",
              march->direction > 0 ? "0" : top, march->direction * kernel->choice.batch);
    text_line(out_of(emit), "if (!is_cut && !chunk.exists)");
    text_line(out_of(emit), "    return;");
    cuda_locate_column(emit, NULL, "chunk.column");
}

static void begin_tile(cuda_kernel *emit)
{
    const plan_kernel *kernel = emit->common.kernel;
    const fuse_kernel launch = plan_describe_launch(kernel);
    text *out = out_of(emit);
    const char *levels = kernel_level_slot(&emit->common, NULL, false);
    const char *columns = arena_printf(emit->print.memory, "%d", launch.column_buffers);
    if (launch.passes) {
        cuda_begin_passes(emit);
        levels = arena_printf(emit->print.memory, "%s + %d * passes.count", levels, launch.wide_level_buffers);
        columns = arena_printf(emit->print.memory, "%s + %d * passes.count", columns, launch.wide_column_buffers);
    }
    const char *in_shared = launch.tall_variant ? "in_shared" : "true";
    const bool has_one_column = launch.passes && launch.columns == 1;
    const char *open = has_one_column ? "fuse_in_one_column(" : "", *close = has_one_column ? ")" : "";
    if (kernel->spill_cells)
        text_line(out, "const fuse_tile tile = fuse_begin_spilling(shape, %s, /* level slots, spilled */ %s, %s);",
                  in_shared, levels, columns);
    else
        text_line(
            out,
            "const fuse_tile tile = %sfuse_begin_tile(shape, %s, /* level, column, profile slots */ %s, %s, %d)%s;",
            open, in_shared, levels, columns, launch.profile_buffers, close);
    if (kernel->schedule != PLAN_TILE)
        return;
    text_line(out, "const fuse_seat seat = %sfuse_take_seat(shape, /* levels in the lanes */ %s%s)%s;", open,
              launch.has_level_lanes ? "true" : "false", launch.passes ? ", passes.count" : "", close);
}

static void declare_division(const cuda_kernel *emit)
{
    const plan_kernel *kernel = emit->common.kernel;
    bool is_used[2] = {false, false};
    VEC_EACH (value, &kernel->ir->values)
        is_used[value->op == IR_DIV] |= value->op == IR_DIV || value->op == IR_NEAR_QUOTIENT;
    for (int is_exact = 0; is_exact < 2 && !kernel->ir->options->is_strict; is_exact++)
        if (is_used[is_exact])
            text_line(out_of(emit), "using %s = fuse_divisor<%s, /* branches */ %s>; // x / %s(d) is %s",
                      is_exact ? "exactly_by" : "by", is_exact ? "true" : "false",
                      kernel->choice.division == PLAN_BRANCHING_DIVISION ? "true" : "false",
                      is_exact ? "exactly_by" : "by", is_exact ? "x / d, correctly rounded" : "x / d, within 2 ulp");
}

void cuda_print_steps(cuda_kernel *emit)
{
    const plan_kernel *kernel = emit->common.kernel;
    declare_division(emit);
    text_line(out_of(emit), "const int levels = shape.levels;");
    if (kernel->schedule == PLAN_POINTWISE) {
        print_pointwise(emit);
        return;
    }
    if (kernel->schedule != PLAN_TILE)
        (kernel->schedule == PLAN_CHUNK ? begin_chunk : begin_march)(emit);
    if (kernel->schedule == PLAN_TILE || kernel->slot_counts[PLACE_LEVELS] || kernel->spill_cells)
        begin_tile(emit);
    cuda_declare_places(emit);
    VEC_EACH (step, &kernel->steps)
        print_step(emit, step);
}
