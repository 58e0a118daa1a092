/* The optimiser's passes, in the order in which they run. */
#include "opt/opt.h"

#include "opt/passes.h"

/* A split can narrow what follows it, and each round splits only the outermost loops that need it. */
static ir_proc *split_all_loops(const ir_proc *proc, arena *memory, arena *scratch)
{
    ir_proc *result = NULL;
    for (const ir_proc *split; (split = opt_split_loops(proc, scratch, scratch));)
        proc = result = opt_copy(split, memory, scratch);
    return result;
}

const ir_proc *opt_prepare_for_host(const ir_proc *proc, arena *memory)
{
    arena scratch = {0};
    const ir_proc *narrowed = opt_copy(proc, memory, &scratch), *split = split_all_loops(narrowed, memory, &scratch);
    arena_free(&scratch);
    return split ? split : narrowed;
}

const opt_step opt_pipeline[] = {
    {"totals", opt_lower_totals},
    /* Early, since it turns work on whole columns into work on single levels, which the others then treat as such. */
    {"vertical", opt_simplify_vertical},
    /* Before the splits, since a loop that writes no array may no longer need whole columns. */
    {"kept-elements", opt_keep_elements},
    /* A copy gives each value the narrowest location that its operands allow. */
    {"narrow", opt_copy},
    {"split-loops", split_all_loops},
    {"picks", opt_lower_picks},
    /* The rewrites of --fp relaxed come after narrowing, so that they know what the host computes. Whole powers become
     * products, so the guards in their bases are found first; and powers make quotients, which make products. */
    {"written-products", opt_round_products},
    {"powers", opt_relax_powers},
    {"quotients", opt_relax_quotients},
    {"products", opt_round_products},
    {"split-relaxed-loops", split_all_loops},
    /* After the splits, which leave only the loops that really hold a vertical primitive. */
    {"column-loops", opt_lower_column_loops},
    {"independent-loops", opt_mark_independent_loops},
    /* Last, since any other pass would fold its copies away. */
    {"gathers", opt_copy_gathered},
    {0},
};
