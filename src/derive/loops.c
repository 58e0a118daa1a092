#include "derive/loops.h"

/* A later loop may be in this one for the sake of any of its phis, so none is looked into. */
bool loops_may_change(const ir_proc *proc, ir_id loop, ir_id id)
{
    arena scratch = {0};
    map is_seen = {0};
    int_vec pending = {0};
    bool may_change = false;
    VEC_PUSH(&scratch, &pending, id);
    while (pending.count > 0 && !may_change) {
        const ir_id next = VEC_POP(&pending);
        if (next < loop || (*map_pair_slot(&scratch, &is_seen, next, 0))++)
            continue;
        const ir_value *value = ir_get(proc, next);
        may_change = ir_operations[value->op].family == IR_CONTROL;
        for (int i = 0; i < value->operand_count; i++)
            VEC_PUSH(&scratch, &pending, value->operands[i]);
    }
    arena_free(&scratch);
    return may_change;
}
