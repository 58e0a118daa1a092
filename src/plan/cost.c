/* Small measures of a plan. */
#include "plan/data.h"

int plan_step_cost(const plan_step *step)
{
    int cost = 0;
    VEC_EACH (node, &step->body.nodes)
        cost += node->kind == NODE_OPERATION || node->kind == NODE_LOOP ? ir_op_cost(node->op) : 0;
    return cost;
}

bool plan_has_bands(const plan_kernel *kernel, const plan_step *step)
{
    return step->kind == STEP_MARCH && !step->is_side_by_side && plan_step_is_light(step) &&
           kernel->schedule != PLAN_POINTWISE && !kernel->ir->options->is_level_fastest;
}

bool plan_is_light(const plan_kernel *kernel)
{
    VEC_EACH (step, &kernel->steps) {
        if (!plan_step_has_body(step) || step->is_side_by_side || !plan_step_is_light(step))
            return false;
        VEC_EACH (node, &step->body.nodes)
            if (node->kind == NODE_LOOP)
                return false;
    }
    return true;
}

int plan_register_budget(const config *options)
{
    return options->max_registers ? options->max_registers : PLAN_MOST_REGISTERS;
}

int plan_uniform_bytes(const config *options, ir_type type)
{
    return type == IR_REAL ? config_real_bytes(options) : type == IR_INT ? 4 : 1;
}

bool plan_has_strides(const ir_proc *proc, int index)
{
    const ir_argument *argument = &proc->arguments.items[index];
    return proc->options->strides && index != IR_HEIGHTS && !argument->table_rank && !argument->is_scratch;
}
