/* Unroll and jam: a thread of a parallel step takes several passes at each of its points. What they have in common is
 * done once, and their loads and chains of arithmetic overlap. Each node that differs among the passes gets a copy for
 * each partner. */
#include "plan/passes/passes.h"

static bool is_wide_itself(const plan_kernel *kernel, const plan_node *node)
{
    if (node->kind == NODE_UNIFORM && node->op == IR_INDEX)
        return ir_is_independent_loop(ir_get(kernel->ir, ir_get(kernel->ir, node->value)->operands[0]));
    return node->kind == NODE_STORE || kernel->places.items[node->place].is_wide;
}

static bool *find_wide_nodes(const plan_kernel *kernel, const plan_body *body, arena *scratch)
{
    bool *is_wide = ARENA_ARRAY(scratch, bool, body->nodes.count);
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int i = 1; i < body->nodes.count; i++) {
            const plan_node *node = &body->nodes.items[i];
            bool differs = is_wide_itself(kernel, node) || is_wide[node->next];
            VEC_EACH (operand, &node->operands)
                differs |= is_wide[*operand];
            has_grown |= differs != is_wide[i];
            is_wide[i] = differs;
        }
    }
    return is_wide;
}

static void add_partner(arena *memory, plan_body *body, const bool *is_wide, int *copies, int count, int partner)
{
    for (int i = 1, next = body->nodes.count; i < count; i++)
        copies[i] = is_wide[i] ? next++ : i;
    for (int i = 1; i < count; i++) {
        if (!is_wide[i])
            continue;
        plan_node copy = body->nodes.items[i];
        copy.partner = partner;
        copy.next = copies[copy.next];
        copy.operands = (int_vec){0};
        VEC_EACH (operand, &body->nodes.items[i].operands)
            VEC_PUSH(memory, &copy.operands, copies[*operand]);
        if (copy.kind == NODE_PHI)
            VEC_PUSH(memory, &body->nodes.items[copy.loop].phis, copies[i]);
        VEC_PUSH(memory, &body->nodes, copy);
    }
}

void plan_jam_passes(arena *memory, const plan_kernel *kernel, plan_step *step)
{
    if (kernel->choice.jam < 2 || !step->is_side_by_side || step->kind != STEP_PARALLEL || step->adds_terms ||
        kernel->places.items[step->mask].is_wide)
        return;
    arena scratch = {0};
    const int count = step->body.nodes.count;
    const bool *is_wide = find_wide_nodes(kernel, &step->body, &scratch);
    bool shares_loops = true;
    for (int i = 1; i < count; i++)
        shares_loops &= !is_wide[i] || step->body.nodes.items[i].kind != NODE_LOOP;
    int *copies = ARENA_ARRAY(&scratch, int, count);
    for (int partner = 1; shares_loops && partner < kernel->choice.jam; partner++)
        add_partner(memory, &step->body, is_wide, copies, count, partner);
    step->is_jammed = shares_loops;
    arena_free(&scratch);
}
