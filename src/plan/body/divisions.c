/* Shares a CPU body's divisions between the divider and Newton's method, which runs beside it on the multipliers. The
 * cycles are those of a vector of 64 bytes on Intel's cores, whose divider is the slowest for that width. */
#include "plan/body/body.h"

enum { OPERATIONS_PER_CYCLE = 2, MOST_DIRECT_QUOTIENTS = 2 };

static int divider_cycles(const plan_kernel *kernel, ir_op op)
{
    const int division = kernel->ir->options->is_f32 ? 11 : 16;
    if (op == IR_SQRT || op == IR_POW_HALF)
        return 2 * division;
    return op == IR_DIV || op == IR_NEAR_QUOTIENT || op == IR_RECIPROCAL || op == IR_LOG ? division : 0;
}

/* A value must be the same wherever it is computed, so only one that is computed in one place may be changed. */
static int *count_computations(arena *scratch, const plan_kernel *kernel)
{
    int *counts = ARENA_ARRAY(scratch, int, kernel->ir->values.count);
    VEC_EACH (step, &kernel->steps)
        VEC_EACH (node, &step->body.nodes)
            counts[node->value] += node->kind == NODE_OPERATION;
    return counts;
}

static bool may_take_newton(const plan_kernel *kernel, const plan_node *node, const int *counts)
{
    return node->kind == NODE_OPERATION && (node->op == IR_NEAR_QUOTIENT || node->op == IR_RECIPROCAL) &&
           ir_has_levels(node->location) && counts[node->value] == 1 && !kernel->ir->options->no_fuse;
}

/* As many as bring the divider's time down to that of the other work. */
static int count_worthwhile(const plan_kernel *kernel, const plan_body *body, const int *counts)
{
    const int division = divider_cycles(kernel, IR_DIV), newton_operations = kernel->ir->options->is_f32 ? 7 : 9;
    int cycles = 0, operations = 0, possible = 0, count = 0;
    VEC_EACH (node, &body->nodes) {
        if (node->kind != NODE_OPERATION)
            continue;
        const int own = divider_cycles(kernel, node->op);
        cycles += own;
        operations += own && node->op != IR_LOG ? 3 : ir_op_cost(node->op);
        possible += may_take_newton(kernel, node, counts);
    }
    while (count < possible &&
           (cycles - (count + 1) * division) * OPERATIONS_PER_CYCLE >= operations + (count + 1) * newton_operations)
        count++;
    return count;
}

int plan_count_newton(const plan_kernel *kernel, int most_cost)
{
    arena scratch = {0};
    const int *counts = count_computations(&scratch, kernel);
    int most = 0;
    VEC_EACH (step, &kernel->steps)
        if (plan_step_cost(step) < most_cost)
            most = max_int(most, count_worthwhile(kernel, &step->body, counts));
    arena_free(&scratch);
    return most;
}

/* The earliest are taken, since the later ones are more often in a sweep's chain from level to level. */
void plan_mark_newton(plan_kernel *kernel)
{
    arena scratch = {0};
    const int *counts = count_computations(&scratch, kernel);
    VEC_EACH (step, &kernel->steps) {
        int left = kernel->choice.cpu_newton;
        VEC_EACH (node, &step->body.nodes)
            left -= node->takes_newton = left > 0 && may_take_newton(kernel, node, counts);
    }
    arena_free(&scratch);
}

/* The reciprocal's node, if this one is x * scale * reciprocal. */
static int shared_reciprocal(const plan_body *body, const plan_node *node, int *dividend)
{
    const plan_node *nodes = body->nodes.items;
    const bool is_product = node->kind == NODE_OPERATION && (node->op == IR_MUL || node->op == IR_ROUNDED_PRODUCT);
    for (int side = 0; is_product && side < 2; side++) {
        const plan_node *reciprocal = &nodes[node->operands.items[side]], *scaled = &nodes[node->operands.items[!side]];
        if (reciprocal->kind != NODE_OPERATION || reciprocal->op != IR_RECIPROCAL || scaled->kind != NODE_OPERATION ||
            scaled->op != IR_MUL)
            continue;
        for (int own = 0; own < 2; own++)
            if (scaled->operands.items[!own] == reciprocal->operands.items[1]) {
                *dividend = scaled->operands.items[own];
                return node->operands.items[side];
            }
    }
    return 0;
}

static void mark_in_sweep(arena *memory, arena *scratch, plan_body *body, const int *counts)
{
    const int *chains = plan_find_chains(scratch, body);
    int *uses = ARENA_ARRAY(scratch, int, body->nodes.count), *quotients = ARENA_ARRAY(scratch, int, body->nodes.count);
    int dividend;
    VEC_EACH (node, &body->nodes) {
        VEC_EACH (operand, &node->operands)
            uses[*operand]++;
        quotients[shared_reciprocal(body, node, &dividend)] += counts[node->value] == 1;
    }
    VEC_EACH (node, &body->nodes) {
        const int reciprocal = shared_reciprocal(body, node, &dividend);
        if (!reciprocal || chains[reciprocal] == PLAN_OFF_CHAIN || uses[reciprocal] != quotients[reciprocal] ||
            uses[reciprocal] > MOST_DIRECT_QUOTIENTS)
            continue;
        node->may_divide = true;
        VEC_PUSH(memory, &node->operands, dividend);
        VEC_PUSH(memory, &node->operands, body->nodes.items[reciprocal].operands.items[0]);
    }
}

/* A shared reciprocal, with its scale, doubles the length of a sweep's chain, which sets a narrow tile's pace. A fast
 * divider does better without. */
void plan_mark_direct_quotients(arena *memory, plan_kernel *kernel)
{
    arena scratch = {0};
    const int *counts = count_computations(&scratch, kernel);
    VEC_EACH (step, &kernel->steps)
        if (step->has_sweep && plan_step_is_light(step) && !kernel->ir->options->no_fuse)
            mark_in_sweep(memory, &scratch, &step->body, counts);
    arena_free(&scratch);
}
