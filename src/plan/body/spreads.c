/* Finds the values that are the same in every lane of a CPU's vector, or that count up along it. They are held as
 * single values, so a loop on them needs no mask, and a look-up no gather. Arithmetic on reals stays on vectors, where
 * it costs the same. */
#include "plan/body/body.h"

typedef struct {
    const plan_kernel *kernel;
    const plan_step *step;
    plan_node *nodes;
} surveyor;

static plan_spread spread_of_given(const surveyor *survey, const plan_node *node)
{
    if (node->kind != NODE_UNIFORM)
        return survey->kernel->has_level_lanes ? SPREAD_FREELY : SPREAD_NOT;
    const ir_proc *ir = survey->kernel->ir;
    const bool counts_lanes = node->op == IR_INDEX && survey->step->is_side_by_side &&
                              ir_is_independent_loop(ir_get(ir, ir_get(ir, node->value)->operands[0]));
    return counts_lanes ? SPREAD_BY_ONE : SPREAD_NOT;
}

static plan_spread spread_of_operand(const surveyor *survey, const plan_node *node, int operand)
{
    return survey->nodes[node->operands.items[operand]].spread;
}

static plan_spread spread_of_result(const surveyor *survey, const plan_node *node)
{
    bool is_alike = true;
    for (int i = 0; i < node->operands.count; i++)
        is_alike &= spread_of_operand(survey, node, i) == SPREAD_NOT;
    if (node->kind == NODE_LOOKUP)
        return is_alike && node->op != IR_SCATTER ? SPREAD_NOT : SPREAD_FREELY;
    if (is_alike && ir_is_simple(node->op, survey->nodes[node->operands.items[0]].type))
        return node->type != IR_REAL || node->op == IR_SELECT || node->is_uniform ? SPREAD_NOT : SPREAD_FREELY;
    if (node->type != IR_INT || (node->op != IR_ADD && node->op != IR_SUB))
        return SPREAD_FREELY;
    const plan_spread a = spread_of_operand(survey, node, 0), b = spread_of_operand(survey, node, 1);
    const bool is_moved =
        (a == SPREAD_BY_ONE && b == SPREAD_NOT) || (a == SPREAD_NOT && b == SPREAD_BY_ONE && node->op == IR_ADD);
    return is_moved ? SPREAD_BY_ONE : SPREAD_FREELY;
}

static bool has_single_counter(const surveyor *survey, const plan_node *loop)
{
    const plan_node *exit = &survey->nodes[loop->next];
    return survey->step->body.sections.count == 0 && spread_of_operand(survey, loop, IR_START) == SPREAD_NOT &&
           spread_of_operand(survey, loop, IR_LOOP_END) == SPREAD_NOT && exit->op == IR_CONST &&
           ir_get(survey->kernel->ir, exit->value)->number == 0;
}

static bool differs_by_pass(const surveyor *survey, const plan_node *load)
{
    const int address = plan_node_address(load);
    return address ? survey->nodes[address].spread != SPREAD_NOT : survey->kernel->places.items[load->place].is_wide;
}

static void survey_block(const surveyor *survey, const plan_block *block)
{
    VEC_EACH (statement, block) {
        plan_node *node = &survey->nodes[statement->node];
        if (node->kind == NODE_OPERATION || node->kind == NODE_LOOKUP)
            node->spread = spread_of_result(survey, node);
        else if (node->kind == NODE_LOOP)
            node->spread = has_single_counter(survey, node) ? SPREAD_NOT : SPREAD_FREELY;
        else if (node->kind == NODE_INDEX)
            node->spread = survey->nodes[node->loop].spread;
        else if (node->kind == NODE_LOAD && survey->step->is_side_by_side)
            node->spread = differs_by_pass(survey, node) ? SPREAD_FREELY : SPREAD_NOT;
        survey_block(survey, &statement->body);
    }
}

void plan_find_spreads(const plan_kernel *kernel, plan_step *step)
{
    const surveyor survey = {kernel, step, step->body.nodes.items};
    VEC_EACH (node, &step->body.nodes)
        if (node->kind != NODE_NONE && plan_node_is_given(node))
            node->spread = spread_of_given(&survey, node);
    survey_block(&survey, &step->body.block);
}
