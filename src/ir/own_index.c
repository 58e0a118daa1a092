/* An address is (… (i₀ n₁ + i₁) n₂ + …) + iₘ, with each index in range: a constant, a counter, or a clamp. So two
 * addresses that differ in one dimension's index are different, whatever the other indices are. */
#include "ir/own_index.h"

static bool is_fixed(const ir_loop_view *view, ir_id id)
{
    return view->is_uniform[id] && !ir_is_within(view->scopes, id, view->loop);
}

static bool is_counter(const ir_loop_view *view, const ir_value *value)
{
    return value->op == IR_INDEX && value->operands[0] == view->loop;
}

/* Of a value with two operands, the one that changes in the loop, if the other is fixed; else -1. */
static int find_moving_operand(const ir_loop_view *view, const ir_value *value)
{
    return is_fixed(view, value->operands[1]) ? 0 : is_fixed(view, value->operands[0]) ? 1 : -1;
}

static bool moves_with_counter(const ir_loop_view *view, ir_id id)
{
    const ir_value *value = ir_get(view->proc, id);
    if (value->op != IR_ADD && value->op != IR_SUB)
        return is_counter(view, value);
    const int moving = find_moving_operand(view, value);
    return (moving == 0 || (moving == 1 && value->op == IR_ADD)) && moves_with_counter(view, value->operands[moving]);
}

static bool is_own_clamp(const ir_loop_view *view, const ir_value *lowered, ir_own_index *own)
{
    const int upper = find_moving_operand(view, lowered);
    const ir_value *raised = upper < 0 ? NULL : ir_get(view->proc, lowered->operands[upper]);
    const int lower = raised && raised->op == IR_MAX ? find_moving_operand(view, raised) : -1;
    if (lower < 0)
        return false;
    const ir_value *least = ir_get(view->proc, raised->operands[!lower]);
    *own = (ir_own_index){.position = raised->operands[lower], .last = lowered->operands[!upper]};
    return least->op == IR_CONST && least->number == 0 && view->is_uniform[own->position] &&
           moves_with_counter(view, own->position);
}

bool ir_find_own_index(const ir_loop_view *view, ir_id address, ir_own_index *own)
{
    const ir_value *value = ir_get(view->proc, address);
    if (value->op == IR_MIN)
        return is_own_clamp(view, value, own);
    if (value->op == IR_ADD)
        return ir_find_own_index(view, value->operands[0], own) || ir_find_own_index(view, value->operands[1], own);
    if (value->op != IR_MUL) {
        *own = (ir_own_index){.position = address};
        return is_counter(view, value);
    }
    const int moving = find_moving_operand(view, value);
    if (moving < 0 || !ir_find_own_index(view, value->operands[moving], own) ||
        own->inner_count == IR_MOST_INNER_EXTENTS)
        return false;
    own->inner_extents[own->inner_count++] = value->operands[!moving];
    return true;
}

/* The depth is limited, since a host's value may be any graph. */
static bool is_same_to_depth(const ir_proc *proc, ir_id a, ir_id b, int depth)
{
    const ir_value *x = ir_get(proc, a), *y = ir_get(proc, b);
    if (a == b || !depth || x->op != y->op || x->type != y->type || x->operand_count != y->operand_count ||
        x->op == IR_LOOP || x->op == IR_PHI || x->op == IR_CARRY)
        return a == b;
    bool is_same = x->op == IR_CONST ? x->number == y->number : x->index == y->index && x->part == y->part;
    for (int i = 0; is_same && i < x->operand_count; i++)
        is_same = is_same_to_depth(proc, x->operands[i], y->operands[i], depth - 1);
    return is_same;
}

bool ir_is_same_uniform(const ir_proc *proc, ir_id a, ir_id b)
{
    enum { MOST_DEPTH = 10 };
    return is_same_to_depth(proc, a, b, MOST_DEPTH);
}

bool ir_is_same_own_index(const ir_proc *proc, const ir_own_index *a, const ir_own_index *b)
{
    bool is_same = ir_is_same_uniform(proc, a->position, b->position) && ir_is_same_uniform(proc, a->last, b->last) &&
                   a->inner_count == b->inner_count;
    for (int i = 0; is_same && i < a->inner_count; i++)
        is_same = ir_is_same_uniform(proc, a->inner_extents[i], b->inner_extents[i]);
    return is_same;
}
