/* Which schedules a kernel can take. All but the tile are ways to run the steps of its march. */
#include "plan/kernel/kernel.h"

/* On a CPU, a pointwise kernel runs over its fields as flat arrays, so it knows neither its level nor `levels`. */
static bool is_pointwise_node(const plan_kernel *kernel, const plan_step *step, const plan_node *node)
{
    const plan_place *place = &kernel->places.items[node->place];
    if (node->kind == NODE_WINDOW || node->kind == NODE_GATHER || (node->place && node->offset) ||
        plan_node_is_scatter(node))
        return false;
    if (place->components && (kernel->target == PLAN_CPU || node->location != step->location))
        return false;
    if (node->place && (place->kind != PLACE_ARGUMENT || place->location != step->location ||
                        kernel->ir->arguments.items[place->argument].is_profile))
        return false;
    return kernel->target != PLAN_CPU || (node->kind != NODE_LEVEL && node->kind != NODE_EDGE && node->op != IR_LEVELS);
}

const char *plan_why_not_pointwise(const plan_kernel *march)
{
    const plan_step *step = march->steps.items;
    bool is_pointwise = march->steps.count == 1 && step->kind == STEP_MARCH;
    VEC_EACH (node, &step->body.nodes)
        is_pointwise &= is_pointwise_node(march, step, node);
    return is_pointwise ? NULL : "it reads other levels or values of whole columns, or has both centres and faces";
}

const char *plan_why_not_chunks(const plan_kernel *march)
{
    VEC_EACH (step, &march->steps) {
        const bool is_last = step == &VEC_LAST(&march->steps);
        if (step->has_sweep)
            return "it has a sweep";
        if (step->kind != (is_last ? STEP_MARCH : STEP_COLUMN))
            return "it does not end with its only pass through the column";
        VEC_EACH (node, &step->body.nodes) {
            if (node->kind == NODE_LOOP && is_last)
                return "it has a loop at each point, which would also run on the unfilled windows of a chunk";
            if (plan_node_is_scatter(node))
                return "it adds to the total of a table, which each chunk of a column would do again";
            if (node->kind == NODE_STORE && plan_node_address(node))
                return "it writes an element of a long array";
            if (node->kind == NODE_STORE && (march->places.items[node->place].kind == PLACE_ARGUMENT) != is_last)
                return "it writes a value of the whole column";
        }
    }
    return NULL;
}

const char *plan_why_not_level_lanes(const plan_kernel *march)
{
    const config *options = march->ir->options;
    if (!options->is_level_fastest)
        return "the layout is column-fastest";
    if (march->choice.cpu_passes > PLAN_PASSES_IN_TURN)
        return "the lanes hold the passes of a loop";
    bool has_levels = false;
    VEC_EACH (step, &march->steps) {
        if (step->kind == STEP_MARCH && (step->has_sweep || step->direction != (options->is_top_down ? -1 : 1)))
            return "it has a sweep";
        has_levels |= step->kind == STEP_MARCH;
        VEC_EACH (node, &step->body.nodes)
            if (plan_node_address(node) && !step->body.nodes.items[plan_node_address(node)].is_uniform)
                return "it indexes a long array differently from point to point";
    }
    return has_levels ? NULL : "it has no work at each level";
}

/* By node: how many levels before its own it depends on, through windows. */
int plan_count_warm_up(const plan_step *step)
{
    arena scratch = {0};
    const plan_body *body = &step->body;
    int *depths = ARENA_ARRAY(&scratch, int, body->nodes.count), deepest = 0;
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int i = 1; i < body->nodes.count; i++) {
            const plan_node *node = &body->nodes.items[i];
            int depth = node->kind == NODE_WINDOW ? depths[node->next] + 1 : 0;
            VEC_EACH (operand, &node->operands)
                depth = max_int(depth, depths[*operand]);
            has_grown |= depth > depths[i];
            depths[i] = depth;
            deepest = max_int(deepest, node->kind == NODE_STORE ? depth : 0);
        }
    }
    arena_free(&scratch);
    return deepest;
}
