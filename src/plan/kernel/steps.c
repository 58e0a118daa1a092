/* Builds a kernel's steps for a choice of schedule, and arranges their bodies. */
#include "plan/body/body.h"
#include "plan/kernel/kernel.h"
#include "plan/passes/passes.h"

static void add_marker(lowering *lower, plan_step_kind kind, int mask, const ir_site *site)
{
    const bool is_side_by_side = lower->kernel->places.items[mask].is_wide;
    VEC_PUSH(lower->memory, &lower->kernel->steps,
             (plan_step){.kind = kind, .mask = mask, .site = site, .is_side_by_side = is_side_by_side});
}

static void add_steps(lowering *lower, ir_id owner, int mask)
{
    const placement *placed = lower->placed;
    int pass = 1;
    while (pass < placed->passes.count && placed->passes.items[pass].owner != owner)
        pass++;
    for (; pass < placed->passes.count && placed->passes.items[pass].owner == owner; pass++) {
        const column_pass *own = &placed->passes.items[pass], *before = own - 1;
        if (own->kind == STEP_LOOP && ir_is_counted_loop(ir_get(placed->proc, own->loop))) {
            const plan_step head = lowering_make_counted_loop(lower, own->loop);
            if (placed->is_tile && plan_step_shares_out_passes(lower->kernel, &head)) /* before its limits are read */
                add_marker(lower, STEP_BARRIER, 0, NULL);
            VEC_PUSH(lower->memory, &lower->kernel->steps, head);
            VEC_LAST(&lower->kernel->steps).mask = mask;
            add_steps(lower, own->loop, mask);
            VEC_PUSH(lower->memory, &lower->kernel->steps,
                     (plan_step){.kind = STEP_END_LOOP, .loop = own->loop, .is_side_by_side = head.is_side_by_side});
            continue;
        }
        if (own->kind == STEP_LOOP) {
            const ir_value *loop = ir_get(placed->proc, own->loop);
            const int inner_mask = lowering_buffer(lower, loop->operands[IR_LOOP_EXIT]);
            lower->kernel->places.items[inner_mask].is_mask = true;
            add_marker(lower, STEP_LOOP, inner_mask, loop->site);
            add_steps(lower, own->loop, inner_mask);
            add_marker(lower, STEP_END_LOOP, inner_mask, NULL);
            continue;
        }
        if (placed->is_tile && before->owner == owner && before->phase != own->phase && before->kind != STEP_LOOP)
            add_marker(lower, STEP_BARRIER, 0, NULL);
        plan_step step = lowering_make_step(lower, pass);
        step.mask = mask;
        VEC_PUSH(lower->memory, &lower->kernel->steps, step);
    }
}

plan_kernel plan_draft_kernel(arena *memory, const ir_proc *ir, plan_target target, plan_choice choice)
{
    arena scratch = {0};
    const bool is_tile = choice.schedule == PLAN_TILE;
    placement placed = {.scratch = &scratch,
                        .proc = ir,
                        .is_tile = is_tile,
                        .has_staging = is_tile && choice.staging,
                        .recomputes = is_tile && choice.recompute,
                        .has_turns = is_tile && choice.turns,
                        .has_passes = choice.passes > 1 || choice.cpu_passes > PLAN_PASSES_IN_TURN,
                        .only_along_rows = choice.cpu_passes == PLAN_ROWS_IN_LANES};
    placed.scopes = ir_find_scopes(ir, ir_find_live(ir, &scratch), &scratch);
    placement_assign_roles(&placed);
    placement_assign_passes(&placed);

    plan_kernel kernel = {.ir = ir, .target = target, .choice = choice, .schedule = is_tile ? PLAN_TILE : PLAN_MARCH};
    lowering lower = lowering_begin(memory, &placed, &kernel);
    add_steps(&lower, 0, 0);
    plan_limit_steps(&lower);
    plan_buffer_in_place(&kernel, &scratch);
    plan_assign_slots(&kernel, &scratch);
    VEC_EACH (step, &kernel.steps) {
        plan_pick_members(memory, &kernel, step);
        plan_jam_passes(memory, &kernel, step);
    }
    arena_free(&scratch);
    return kernel;
}

/* With levels in the lanes it is the same march, several levels at a time: a window is its source, slid by one lane. */
static void slide_windows(arena *memory, plan_kernel *kernel)
{
    kernel->has_level_lanes = true;
    VEC_EACH (step, &kernel->steps)
        VEC_EACH (index, &step->body.windows) {
            plan_node *window = &step->body.nodes.items[*index];
            VEC_PUSH(memory, &window->operands, window->next);
        }
}

void plan_arrange_kernel(arena *memory, plan_kernel *kernel)
{
    const bool is_on_cpu = kernel->target == PLAN_CPU;
    if (is_on_cpu && kernel->choice.cpu_lanes == PLAN_LEVEL_LANES)
        slide_windows(memory, kernel);
    if (is_on_cpu && plan_is_narrow(kernel))
        plan_mark_direct_quotients(memory, kernel);
    VEC_EACH (step, &kernel->steps) {
        if (plan_step_has_body(step))
            plan_arrange_body(memory, &step->body, kernel);
        if (!is_on_cpu)
            step->live_words = plan_count_live_words(&step->body, config_real_bytes(kernel->ir->options) / 4);
    }
    if (is_on_cpu)
        plan_mark_newton(kernel);
    if (is_on_cpu && kernel->choice.cpu_prefetch)
        plan_place_prefetches(memory, kernel);
    VEC_EACH (step, &kernel->steps) {
        if (is_on_cpu && kernel->choice.cpu_sections && plan_step_has_body(step) && !step->is_side_by_side)
            plan_cut_sections(memory, kernel, step);
        if (kernel->has_level_lanes)
            plan_place_cursors(memory, kernel, step);
        if (is_on_cpu)
            plan_find_spreads(kernel, step);
    }
}
