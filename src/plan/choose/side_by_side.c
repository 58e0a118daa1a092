/* Whether the passes of independent loops fill a CPU's lanes. Either way a vector does the same arithmetic; what
 * differs is which accesses are whole vectors, and which take an instruction for each lane. */
#include <math.h>

#include "plan/choose/targets.h"
#include "plan/kernel/kernel.h"

/* In additions of vectors. Passes in the lanes leave some of them empty at the end of each loop. */
enum { LANE_BY_LANE_COST = 12, INDEX_COST = 3, ORDERED_SUM_COST = 10 };
static const double ragged_ends = 1.15;

bool choose_has_loop(const ir_proc *ir, int kind)
{
    VEC_EACH (value, &ir->values)
        if (value->op == IR_LOOP && value->part == kind)
            return true;
    return false;
}

bool choose_has_independent_loop(const ir_proc *ir)
{
    return choose_has_loop(ir, IR_INDEPENDENT_LOOP) || choose_has_loop(ir, IR_SPECTRAL_LOOP);
}

static int cost_of_node(const plan_kernel *kernel, const plan_step *step, const plan_node *node)
{
    const plan_place *place = &kernel->places.items[node->place];
    const int address = plan_node_address(node);
    if (node->spread || plan_node_is_given(node))
        return 0;
    if (node->kind == NODE_LOOKUP && !plan_node_reads_row(&step->body, node))
        return LANE_BY_LANE_COST + INDEX_COST * node->operands.count;
    if (address && (step->body.nodes.items[address].spread != SPREAD_NOT ||
                    (place->kind == PLACE_ARGUMENT && plan_is_transposed(kernel))))
        return LANE_BY_LANE_COST;
    return node->is_sum ? ORDERED_SUM_COST : node->kind == NODE_OPERATION ? ir_op_cost(node->op) : 1;
}

/* Of one vector at one level, in the independent loops. */
static double estimate(const ir_proc *ir, plan_cpu_passes passes)
{
    arena scratch = {0};
    plan_kernel kernel =
        plan_draft_kernel(&scratch, ir, PLAN_CPU, (plan_choice){.schedule = PLAN_MARCH, .cpu_passes = (int)passes});
    kernel.choice.cpu_lanes = !plan_why_not_level_lanes(&kernel);
    plan_arrange_kernel(&scratch, &kernel);
    double cost = 0;
    bool is_inside = false;
    VEC_EACH (step, &kernel.steps) {
        if (ir_is_independent_loop(ir_get(ir, step->loop)))
            is_inside = step->kind == STEP_LOOP;
        for (int i = 1; i < step->body.nodes.count && is_inside && step->kind == STEP_MARCH; i++)
            cost += cost_of_node(&kernel, step, &step->body.nodes.items[i]) * (step->is_side_by_side ? ragged_ends : 1);
    }
    arena_free(&scratch);
    return cost;
}

plan_cpu_passes choose_cpu_passes(const ir_proc *ir, const plan_choice *request)
{
    if (!choose_has_independent_loop(ir))
        return PLAN_OWN_PASSES;
    const bool has_rows = choose_has_loop(ir, IR_SPECTRAL_LOOP);
    if (request->cpu_passes == PLAN_ROWS_IN_LANES && !has_rows)
        return PLAN_PASSES_IN_TURN;
    if (request->cpu_passes > PLAN_OWN_PASSES)
        return (plan_cpu_passes)request->cpu_passes;
    if (request->cpu_lanes == PLAN_LEVEL_LANES)
        return PLAN_PASSES_IN_TURN;
    plan_cpu_passes best = PLAN_PASSES_IN_TURN;
    double least = estimate(ir, best);
    for (int other = has_rows ? PLAN_ROWS_IN_LANES : PLAN_PASSES_IN_LANES; other <= PLAN_PASSES_IN_LANES; other++) {
        const double cost = estimate(ir, (plan_cpu_passes)other);
        best = cost < least ? (plan_cpu_passes)other : best;
        least = fmin(least, cost);
    }
    return best;
}
