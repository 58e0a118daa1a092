/* A pick among buffers that lie in one record on a GPU becomes a pick of where to load from. Its candidates then take
 * no registers, and one load serves for all. */
#include "plan/passes/passes.h"

enum { FEWEST_CANDIDATES = 4, MOST_DEPTH = 5 };

static bool is_select(const plan_node *node)
{
    return node->kind == NODE_OPERATION && node->op == IR_SELECT;
}

/* The leaves of a tree of selects, or 0 unless each is a member of the point's own record. */
static int count_candidates(const plan_kernel *kernel, const plan_step *step, int index, int depth)
{
    const plan_node *node = &step->body.nodes.items[index];
    if (!is_select(node) || depth == MOST_DEPTH)
        return node->kind == NODE_LOAD && kernel->places.items[node->place].is_in_record && node->offset == 0 &&
               node->location == step->location;
    const int then = count_candidates(kernel, step, node->operands.items[1], depth + 1);
    const int otherwise = then ? count_candidates(kernel, step, node->operands.items[2], depth + 1) : 0;
    return otherwise ? then + otherwise : 0;
}

/* The same tree, on the distances from the buffer `origin`. */
static int pick_distance(arena *memory, const plan_kernel *kernel, plan_body *body, int index, int origin)
{
    plan_node node = body->nodes.items[index];
    if (is_select(&node)) {
        const int *old = node.operands.items;
        node.operands = (int_vec){0};
        for (int i = 0; i < 3; i++) {
            const int operand = i ? pick_distance(memory, kernel, body, old[i], origin) : old[i];
            VEC_PUSH(memory, &node.operands, operand);
        }
    } else {
        node = (plan_node){.kind = NODE_DISTANCE,
                           .offset = kernel->places.items[node.place].slot - kernel->places.items[origin].slot};
    }
    node.type = IR_INT;
    VEC_PUSH(memory, &body->nodes, node);
    return body->nodes.count - 1;
}

static bool is_used(const plan_body *body, int index)
{
    bool is_found = false;
    VEC_EACH (user, &body->nodes) {
        is_found |= user->next == index;
        VEC_EACH (operand, &user->operands)
            is_found |= *operand == index;
    }
    return is_found;
}

/* So that the cost model does not count what the pick has replaced. */
static void drop_unused(plan_body *body, const int *select_operands)
{
    for (int arm = 1; arm <= 2; arm++) {
        const plan_node old = body->nodes.items[select_operands[arm]];
        if (is_used(body, select_operands[arm]))
            continue;
        body->nodes.items[select_operands[arm]] = (plan_node){0};
        if (is_select(&old))
            drop_unused(body, old.operands.items);
    }
}

void plan_pick_members(arena *memory, const plan_kernel *kernel, plan_step *step)
{
    if (!plan_has_passes_in_threads(kernel) || step->kind != STEP_PARALLEL || !step->is_side_by_side ||
        step->adds_terms)
        return;
    plan_body *body = &step->body;
    for (int root = body->nodes.count - 1; root > 0; root--) {
        if (count_candidates(kernel, step, root, 0) < FEWEST_CANDIDATES)
            continue;
        const plan_node *first = &body->nodes.items[root];
        while (is_select(first))
            first = &body->nodes.items[first->operands.items[1]];
        const int origin = first->place, distance = pick_distance(memory, kernel, body, root, origin);
        plan_node *pick = &body->nodes.items[root];
        const int *replaced = pick->operands.items;
        pick->kind = NODE_GATHER;
        pick->place = origin;
        pick->operands = (int_vec){0};
        VEC_PUSH(memory, &pick->operands, distance);
        drop_unused(body, replaced);
    }
}
