/* The optimiser's passes. */
#ifndef OPT_PASSES_H
#define OPT_PASSES_H

#include "base/base.h"
#include "opt/opt.h"

opt_pass opt_copy;
opt_pass opt_lower_totals;
opt_pass opt_simplify_vertical;
opt_pass opt_keep_elements;
opt_pass opt_split_loops;
opt_pass opt_lower_picks;
opt_pass opt_round_products;
opt_pass opt_relax_powers;
opt_pass opt_relax_quotients;
opt_pass opt_lower_column_loops;
opt_pass opt_mark_independent_loops;
opt_pass opt_copy_gathered;

/* Lets a pass see at once that it has nothing to do. */
static inline bool opt_uses(const ir_proc *proc, ir_op op)
{
    VEC_EACH (value, &proc->values)
        if (value->op == op)
            return true;
    return false;
}

/* What a last-bit change in a value could upset, from the least demanding to the most. */
typedef enum {
    OPT_FEEDS_NOTHING,
    OPT_FEEDS_DOMAIN, /* it reaches a root, a logarithm or a power; only its sign matters, which only a sum can upset */
    OPT_FEEDS_GUARD,  /* it is in such a sum, or reaches asin or acos */
    OPT_FEEDS_COMPARISON,
    OPT_FEEDS_ROUNDING
} opt_exactness;

static inline bool opt_must_round_as_written(opt_exactness exactness)
{
    return exactness >= OPT_FEEDS_GUARD;
}

opt_exactness *opt_find_exactness(const ir_proc *proc, const bool *is_live, arena *memory);

/* By loop: IR_INDEPENDENT_LOOP or IR_SPECTRAL_LOOP if it could be made one, and otherwise 0. */
int *opt_classify_loops(const ir_proc *proc, const bool *is_live, const ir_id *scopes, const bool *is_uniform,
                        arena *memory);

bool opt_is_in_spectral_loop(const ir_id *scopes, const int *kinds, ir_id id);

/* By id: whether `at` reads it many times, on levels that differ from column to column. */
bool *opt_find_searched(const ir_proc *proc, const bool *is_live, arena *memory);

#endif
