/* The chains of operations by which one level of a sweep waits for the level before it. */
#include "plan/body/body.h"

enum { UNKNOWN = -2 };

static int find_cost(const plan_body *body, int *costs, int index)
{
    if (costs[index] != UNKNOWN)
        return costs[index];
    const plan_node *node = &body->nodes.items[index];
    int cost = costs[index] = node->kind == NODE_WINDOW ? 0 : PLAN_OFF_CHAIN;
    VEC_EACH (operand, &node->operands)
        cost = max_int(cost, find_cost(body, costs, *operand));
    if (cost != PLAN_OFF_CHAIN && node->kind == NODE_OPERATION)
        cost += ir_op_cost(node->op);
    return costs[index] = cost;
}

int *plan_find_chains(arena *scratch, const plan_body *body)
{
    int *costs = ARENA_ARRAY(scratch, int, body->nodes.count);
    for (int i = 0; i < body->nodes.count; i++)
        costs[i] = UNKNOWN;
    for (int i = 0; i < body->nodes.count; i++)
        find_cost(body, costs, i);
    return costs;
}

int plan_chain_cost(const plan_step *step)
{
    if (!step->has_sweep)
        return 0;
    arena scratch = {0};
    const int *costs = plan_find_chains(&scratch, &step->body);
    int longest = 0;
    VEC_EACH (window, &step->body.windows)
        longest = max_int(longest, costs[step->body.nodes.items[*window].next]);
    arena_free(&scratch);
    return longest;
}
