/* Short ways to build a loop. Its results must come after all that it holds. */
#ifndef DERIVE_LOOPS_H
#define DERIVE_LOOPS_H

#include "ir/ir.h"

/* It counts up by 1. */
static inline ir_id loops_open(ir_proc *proc, ir_id start, ir_id end, ir_location location)
{
    ir_id operands[] = {start, end, 0};
    return ir_add(
        proc, (ir_value){.op = IR_LOOP, .location = location, .operands = operands, .operand_count = 3, .index = 1});
}

static inline ir_id loops_add_phi(ir_proc *proc, ir_id loop, ir_id start, ir_location location)
{
    return ir_add(proc, (ir_value){.op = IR_PHI,
                                   .type = ir_get(proc, start)->type,
                                   .location = location,
                                   .operands = (ir_id[]){start, 0, loop},
                                   .operand_count = 3});
}

/* False only if a value that is complete is sure to stand outside a loop that is being built. */
bool loops_may_change(const ir_proc *proc, ir_id loop, ir_id id);

#endif
