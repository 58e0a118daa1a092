/* A CPU always runs the march, with SIMD lanes for threads. What is left to choose is what the lanes hold, how
 * the march goes through memory, whether long bodies are cut into sections, and how to divide. */
#include <limits.h>

#include "plan/body/body.h"
#include "plan/choose/targets.h"
#include "plan/kernel/kernel.h"

/* Work that is done once per column fills every lane with the same column. */
enum { MOST_COLUMN_TO_LEVEL_COST = 2 };

/* Sections need lanes that are columns, and gain more than the transposes cost. */
static bool prefers_sections(const plan_step *step)
{
    VEC_EACH (node, &step->body.nodes)
        if ((node->kind == NODE_OPERATION || node->kind == NODE_LOOP) && ir_op_cost(node->op) >= ir_op_cost(IR_EXP))
            return plan_suits_sections(step);
    return false;
}

static bool prefers_level_lanes(const plan_kernel *march)
{
    int column_cost = 0, level_cost = 0;
    VEC_EACH (step, &march->steps) {
        if (step->kind == STEP_MARCH && prefers_sections(step))
            return false;
        *(step->kind == STEP_MARCH ? &level_cost : &column_cost) += plan_step_cost(step) + (step->kind == STEP_MARCH);
    }
    return column_cost <= MOST_COLUMN_TO_LEVEL_COST * level_cost;
}

/* One vector of columns has only its own levels to overlap, so a sweep goes at the pace of its chain. That must not
 * lose more than the first-level cache gains. The cycles are those of a vector of 64 bytes. */
static bool prefers_narrow_tiles(const plan_kernel *kernel)
{
    enum { CYCLES_PER_CHAINED_COST = 3, COST_PER_CYCLE = 2, CYCLES_GAINED_PER_PLACE = 4 };
    if (!plan_is_light(kernel))
        return false;
    int gain = 0;
    VEC_EACH (place, &kernel->places)
        gain += ir_has_levels(place->location) ? CYCLES_GAINED_PER_PLACE : 0;
    VEC_EACH (step, &kernel->steps)
        gain -= max_int(0, CYCLES_PER_CHAINED_COST * plan_chain_cost(step) - plan_step_cost(step) / COST_PER_CYCLE);
    return gain > 0;
}

static bool has_bands(const plan_kernel *kernel)
{
    VEC_EACH (step, &kernel->steps)
        if (plan_has_bands(kernel, step))
            return true;
    return false;
}

typedef struct {
    arena *memory;
    plan_choice best;
    string_vec *candidates;
} lister;

/* Adds the best choice with one key changed, if that is a change. */
static void vary(const lister *list, size_t member, int value)
{
    plan_choice choice = list->best;
    int *own = (int *)((char *)&choice + member);
    if (*own == value)
        return;
    *own = value;
    VEC_PUSH(list->memory, list->candidates, plan_choice_text(list->memory, &choice, PLAN_CPU));
}

#define VARY(list, member, value) vary(list, offsetof(plan_choice, member), value)

static void list_candidates(arena *memory, const plan_kernel *kernel, bool may_have_level_lanes, string_vec *candidates)
{
    const plan_choice best = kernel->choice;
    const lister list = {memory, best, candidates};
    VEC_PUSH(memory, candidates, plan_choice_text(memory, &best, PLAN_CPU));
    if (plan_writes_profiles(kernel->ir))
        return;
    if (may_have_level_lanes)
        VARY(&list, cpu_lanes, !best.cpu_lanes);
    if (plan_is_transposed(kernel) && best.cpu_lanes == PLAN_COLUMN_LANES)
        VARY(&list, cpu_narrow, !best.cpu_narrow);
    bool has_long_body = false;
    VEC_EACH (step, &kernel->steps)
        has_long_body |= plan_suits_sections(step);
    if (has_long_body && best.cpu_lanes == PLAN_COLUMN_LANES)
        VARY(&list, cpu_sections, false);
    VARY(&list, cpu_newton, 0);
    VARY(&list, cpu_newton, plan_count_newton(kernel, INT_MAX));
    for (int band = 2; band <= 4 && has_bands(kernel); band *= 2)
        VARY(&list, cpu_band, band);
    if (kernel->schedule != PLAN_POINTWISE && best.cpu_lanes == PLAN_COLUMN_LANES && !best.cpu_narrow) {
        VARY(&list, cpu_columns, kernel->ir->options->is_level_fastest ? 16 : 256);
        VARY(&list, cpu_columns, kernel->ir->options->is_level_fastest ? 128 : 1024);
    }
    VARY(&list, cpu_prefetch, false);
    if (best.cpu_passes && best.cpu_lanes == PLAN_COLUMN_LANES) {
        VARY(&list, cpu_passes, PLAN_PASSES_IN_TURN);
        VARY(&list, cpu_passes, PLAN_PASSES_IN_LANES);
    }
}

static int asked_or(int asked, int own)
{
    return asked != PLAN_OPEN ? asked : own;
}

const char *choose_for_cpu(arena *memory, const ir_proc *ir, const plan_choice *request, plan_kernel *kernel,
                           string_vec *candidates)
{
    *kernel = plan_draft_kernel(memory, ir, PLAN_CPU,
                                (plan_choice){.schedule = PLAN_MARCH, .cpu_passes = choose_cpu_passes(ir, request)});
    if (!plan_why_not_pointwise(kernel))
        kernel->schedule = PLAN_POINTWISE;
    const char *obstacle = kernel->schedule == PLAN_POINTWISE ? "it is pointwise, so its lanes follow the memory anyway"
                                                              : plan_why_not_level_lanes(kernel);
    if (request->cpu_lanes == PLAN_LEVEL_LANES && obstacle)
        return arena_printf(memory, "cpu_lanes=levels, as %s", obstacle);
    plan_choice *choice = &kernel->choice;
    choice->cpu_lanes = asked_or(request->cpu_lanes, !obstacle && prefers_level_lanes(kernel));
    choice->cpu_sections = asked_or(request->cpu_sections, true);
    choice->cpu_columns = asked_or(request->cpu_columns, 0);
    choice->cpu_narrow =
        asked_or(request->cpu_narrow, plan_is_transposed(kernel) && !choice->cpu_columns &&
                                          choice->cpu_lanes == PLAN_COLUMN_LANES && prefers_narrow_tiles(kernel));
    choice->cpu_band = asked_or(request->cpu_band, 1);
    choice->cpu_prefetch = asked_or(request->cpu_prefetch, true);
    /* A heavy body waits on its chains more than on the divider, and its divisors are more often zero. */
    choice->cpu_newton = asked_or(request->cpu_newton, plan_count_newton(kernel, PLAN_MOST_LIGHT_COST));
    if (candidates)
        list_candidates(memory, kernel, !obstacle, candidates);
    plan_arrange_kernel(memory, kernel);
    return NULL;
}
