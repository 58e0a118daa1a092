/* Gives the results of a loop that differ in location a copy of the loop each, so that a copy runs in one place: on
 * the host, once per column, or at each centre or face. What a copy does not need is dead afterwards. */
#include "ir/ir.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

typedef struct {
    const ir_id *scopes;
    const bool *is_vertical;
    unsigned *groups; /* by loop: a bit for each group of its results */
    unsigned *copied; /* by loop: the groups that have their copy */
    ir_id *results;   /* by phi: its result in the copy made for it */
} splitter;

static ir_id loop_of(const ir_proc *proc, ir_id phi)
{
    return ir_get(proc, phi)->operands[IR_PHI_LOOP];
}

static unsigned group_of(const rewriter *rewrite, const splitter *split, ir_id phi)
{
    const ir_location location = rewrite->locations[phi];
    const bool runs_on_whole_columns = split->is_vertical[loop_of(rewrite->from, phi)] && location != IR_SCALAR;
    return 1u << (runs_on_whole_columns ? IR_COLUMN : location);
}

static bool has_several(unsigned groups)
{
    return (groups & (groups - 1)) != 0;
}

static bool is_inside(const splitter *split, ir_id id, ir_id loop)
{
    while (id && id != loop)
        id = split->scopes[id];
    return id == loop;
}

static bool is_split_now(const splitter *split, ir_id loop)
{
    for (ir_id outer = split->scopes[loop]; outer; outer = split->scopes[outer])
        if (has_several(split->groups[outer]))
            return false;
    return has_several(split->groups[loop]);
}

/* A derivative's zero may be made after the loop's results, though a phi takes it in each pass. */
static void copy_late_constant(rewriter *rewrite, ir_id member)
{
    const ir_value *phi = ir_get(rewrite->from, member);
    const ir_id next = phi->op == IR_PHI || phi->op == IR_CARRY ? phi->operands[IR_NEXT] : 0;
    if (next && !rewrite->copies[next] && ir_get(rewrite->from, next)->op == IR_CONST)
        rewrite->copies[next] = ir_add(rewrite->to, rewrite_shape(rewrite, next));
}

/* The members of a loop lie between it and its first result. */
static void copy_loop(rewriter *rewrite, splitter *split, ir_id loop, ir_id end, unsigned group)
{
    int_vec members = {0};
    for (ir_id id = loop; id < end; id++)
        if (rewrite->is_live[id] && is_inside(split, id, loop))
            VEC_PUSH(rewrite->scratch, &members, id);
    VEC_EACH (id, &members) {
        copy_late_constant(rewrite, *id);
        rewrite_close(rewrite, *id); /* the earlier copy, before it is forgotten */
    }
    VEC_EACH (id, &members) {
        rewrite->copies[*id] = ir_add(rewrite->to, rewrite_shape(rewrite, *id));
        rewrite_inherit(rewrite, *id, rewrite->copies[*id]);
    }
    VEC_EACH (id, &members)
        rewrite_close(rewrite, *id);
    VEC_EACH (id, &members)
        if (ir_get(rewrite->from, *id)->op == IR_PHI && loop_of(rewrite->from, *id) == loop &&
            group_of(rewrite, split, *id) == group)
            split->results[*id] = ir_unary(rewrite->to, IR_RESULT, rewrite->copies[*id]);
}

static ir_id split_at_result(rewriter *rewrite, ir_id old, const ir_value *shape)
{
    splitter *split = rewrite->state;
    if (shape->op != IR_RESULT)
        return 0;
    const ir_id phi = ir_get(rewrite->from, old)->operands[0], loop = loop_of(rewrite->from, phi);
    if (!is_split_now(split, loop))
        return 0;
    const unsigned group = group_of(rewrite, split, phi);
    if (!(split->copied[loop] & group))
        copy_loop(rewrite, split, loop, old, group);
    split->copied[loop] |= group;
    return split->results[phi];
}

static bool has_loop(const ir_proc *proc)
{
    VEC_EACH (value, &proc->values)
        if (value->op == IR_LOOP)
            return true;
    return false;
}

ir_proc *opt_split_loops(const ir_proc *proc, arena *memory, arena *scratch)
{
    if (!has_loop(proc))
        return NULL;
    rewriter rewrite = rewrite_begin(proc, memory, scratch);
    const int count = proc->values.count;
    splitter split = {.scopes = ir_find_scopes(proc, rewrite.is_live, scratch),
                      .groups = ARENA_ARRAY(scratch, unsigned, count),
                      .copied = ARENA_ARRAY(scratch, unsigned, count),
                      .results = ARENA_ARRAY(scratch, ir_id, count)};
    split.is_vertical = ir_find_vertical_loops(proc, rewrite.is_live, split.scopes, scratch);
    bool is_needed = false;
    for (ir_id id = 1; id < count; id++) {
        const ir_value *value = ir_get(proc, id);
        if (!rewrite.is_live[id] || value->op != IR_RESULT)
            continue;
        unsigned *groups = &split.groups[loop_of(proc, value->operands[0])];
        *groups |= group_of(&rewrite, &split, value->operands[0]);
        is_needed |= has_several(*groups);
    }
    return is_needed ? rewrite_run(&rewrite, split_at_result, &split) : NULL;
}
