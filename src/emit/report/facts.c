#include "emit/report/facts.h"

#include "plan/partition/partition.h"

static facts_launch find_launch(const plan_kernel *kernel, int levels)
{
    const fuse_kernel described = plan_describe_launch(kernel);
    const fuse_grid grid = {.columns = PLAN_TYPICAL_COLUMNS, .levels = levels};
    fuse_layout layout;
    if (!fuse_choose_layout(&described, &grid, &plan_find_device(kernel->ir->options)->limits, &layout))
        return (facts_launch){0};
    return (facts_launch){
        .threads = layout.threads,
        .columns = kernel->schedule == PLAN_POINTWISE ? 0 : layout.shape.tile_columns,
        .shared_bytes = layout.shared_bytes,
        .bytes_per_point =
            (described.level_buffers + layout.passes * described.wide_level_buffers) * described.real_bytes,
        .bytes_per_column =
            (described.column_buffers + layout.passes * described.wide_column_buffers) * described.real_bytes,
        .bytes_per_level = described.profile_buffers * described.real_bytes,
        .has_global_buffers = layout.global_buffer_bytes > 0};
}

static double per_point(traffic moved, int levels)
{
    return traffic_per_point(&moved, levels);
}

static facts_kernel gather_kernel(arena *memory, const ir_program *program, const facts_proc *proc, int index)
{
    const plan_proc *plan = proc->plan;
    const plan_kernel *kernel = &plan->kernels.items[index];
    facts_kernel facts = {.kernel = kernel,
                          .name = model_kernel_name(memory, plan, index),
                          .schedule = model_schedule_text(memory, plan, kernel),
                          .reads = model_kernel_fields(memory, kernel, false),
                          .writes = model_kernel_fields(memory, kernel, true),
                          .source = facts_find_source(memory, program, kernel, proc->levels),
                          .bytes = proc->bytes};
    if (plan->target == PLAN_CUDA)
        facts.launch = find_launch(kernel, proc->levels);
    facts.bytes.moved = per_point(traffic_of_kernel(kernel, facts.launch.has_global_buffers), proc->levels);
    if (plan->kernels.count > 1) {
        facts.bytes.floor = per_point(traffic_floor(kernel->ir), proc->levels);
        facts.bytes.unfused =
            program->options->no_fuse ? facts.bytes.floor : per_point(traffic_unfused(kernel->ir), proc->levels);
    }
    return facts;
}

facts_proc facts_gather(arena *memory, const ir_program *program, const plan_proc *plan)
{
    facts_proc facts = {.plan = plan, .levels = max_int(PLAN_TYPICAL_LEVELS, plan->source->min_levels)};
    facts.bytes.floor = per_point(traffic_floor(plan->source), facts.levels);
    facts.bytes.unfused = plan->share ? per_point(traffic_unfused(plan->share), facts.levels) : 0;
    for (int i = 0; i < plan->kernels.count; i++) {
        VEC_PUSH(memory, &facts.kernels, gather_kernel(memory, program, &facts, i));
        facts.bytes.moved += VEC_LAST(&facts.kernels).bytes.moved;
    }
    return facts;
}
