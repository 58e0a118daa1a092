/* Cheaper quotients for --fp relaxed. Those with one divisor share its reciprocal, and a divisor that is the same at
 * many points has its reciprocal taken once. What the host computes is left as written.
 *
 * The reciprocal of a subnormal number overflows, so a divisor is first scaled by a power of two. For a constant, the
 * builder folds that away. */
#include "opt/passes.h"
#include "opt/rewrite.h"

typedef struct {
    const opt_exactness *exactness;
    const ir_id *scopes;
    int *quotient_counts; /* by divisor: those that need not round as written */
    bool *is_profile;     /* by id: it has levels, and is the same in every column */
} divider;

static void survey(divider *divide, const ir_proc *proc, const bool *is_live)
{
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        if (is_live[id] && value->op == IR_DIV && !opt_must_round_as_written(divide->exactness[id]))
            divide->quotient_counts[value->operands[1]]++;
        bool is_profile = value->op == IR_FIELD ? proc->arguments.items[value->index].is_profile
                                                : ir_is_pointwise(value->op) || ir_op_has(value->op, IR_IS_STENCIL);
        for (int i = 0; i < value->operand_count && is_profile; i++)
            is_profile =
                divide->is_profile[value->operands[i]] || ir_get(proc, value->operands[i])->location == IR_SCALAR;
        divide->is_profile[id] = is_profile && ir_has_levels(value->location);
    }
}

static bool has_shared_divisor(const rewriter *rewrite, ir_id old)
{
    const divider *divide = rewrite->state;
    const ir_value *quotient = ir_get(rewrite->from, old);
    const ir_id divisor = quotient->operands[1];
    return divide->quotient_counts[divisor] > 1 || ir_get(rewrite->from, divisor)->location != quotient->location ||
           (divide->is_profile[divisor] && !divide->is_profile[old]);
}

static ir_id relax_value(rewriter *rewrite, ir_id old, const ir_value *shape)
{
    const divider *divide = rewrite->state;
    ir_proc *proc = rewrite->to;
    if (shape->op != IR_DIV || shape->location == IR_SCALAR)
        return 0;
    const ir_id x = shape->operands[0], divisor = shape->operands[1];
    const bool is_exact = opt_must_round_as_written(divide->exactness[old]);
    const bool is_from_host =
        ir_get(proc, divisor)->location == IR_SCALAR && !divide->scopes[ir_get(rewrite->from, old)->operands[1]];
    if (is_exact ? !is_from_host : !has_shared_divisor(rewrite, old))
        return is_exact ? 0 : ir_binary(proc, IR_NEAR_QUOTIENT, x, divisor);
    const ir_id scale = ir_unary(proc, IR_SCALE, divisor), reciprocal = ir_binary(proc, IR_RECIPROCAL, divisor, scale);
    /* The scale is known long before the reciprocal, so its product is off a sweep's chain. */
    const ir_id scaled = ir_binary(proc, IR_MUL, x, scale);
    if (!is_exact)
        return ir_binary(proc, IR_MUL, scaled, reciprocal);
    return ir_ternary(proc, IR_QUOTIENT, scaled, ir_binary(proc, IR_MUL, divisor, scale), reciprocal);
}

ir_proc *opt_relax_quotients(const ir_proc *proc, arena *memory, arena *scratch)
{
    if (proc->options->is_strict || !opt_uses(proc, IR_DIV))
        return NULL;
    rewriter rewrite = rewrite_begin(proc, memory, scratch);
    divider divide = {.exactness = opt_find_exactness(proc, rewrite.is_live, scratch),
                      .scopes = ir_find_scopes(proc, rewrite.is_live, scratch),
                      .quotient_counts = ARENA_ARRAY(scratch, int, proc->values.count),
                      .is_profile = ARENA_ARRAY(scratch, bool, proc->values.count)};
    survey(&divide, proc, rewrite.is_live);
    return rewrite_run(&rewrite, relax_value, &divide);
}
