/* Finds the counted loops whose passes meet only in sums, and so can run side by side. They may also change arrays,
 * each at its own index. Each sum gets one form, the phi plus a copy of a term. Where a condition skipped the addition,
 * the term is -0, which changes no bit of any sum. */
#include "ir/ir.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

enum { MOST_CONDITIONS = 8, FEWEST_SPECTRAL_PASSES = 8 };

/* How many operands, from `next` down to the phi, are the running sum; -1 if `next` does not just add one term to it.
 */
static int count_uses_as_sum(const ir_proc *proc, ir_id phi, ir_id next, const int *uses, int depth)
{
    const ir_value *value = ir_get(proc, next);
    const ir_id *x = value->operands;
    if (next == phi)
        return 1;
    if (uses[next] != 1 || depth > MOST_CONDITIONS)
        return -1;
    if (value->op == IR_ADD || value->op == IR_SUB)
        return x[0] != x[1] && (x[0] == phi || (x[1] == phi && value->op == IR_ADD)) ? 1 : -1;
    if (value->op != IR_SELECT)
        return -1;
    const int then = count_uses_as_sum(proc, phi, x[1], uses, depth + 1);
    const int otherwise = count_uses_as_sum(proc, phi, x[2], uses, depth + 1);
    return then < 0 || otherwise < 0 ? -1 : then + otherwise;
}

static bool is_sum(const ir_proc *proc, ir_id phi, const int *uses)
{
    const ir_id next = ir_get(proc, phi)->operands[IR_NEXT];
    return ir_get(proc, phi)->type != IR_BOOL && next != phi &&
           count_uses_as_sum(proc, phi, next, uses, 0) == uses[phi];
}

/* A result does not count as a use. */
static int *count_uses(const ir_proc *proc, const bool *is_live, arena *memory)
{
    int *uses = ARENA_ARRAY(memory, int, proc->values.count);
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        for (int i = 0; is_live[id] && value->op != IR_RESULT && i < value->operand_count; i++)
            uses[value->operands[i]]++;
    }
    return uses;
}

/* Whether the index grows by one from each pass of the loop to the next. */
static bool follows_counter(const ir_proc *proc, ir_id id, ir_id loop, const bool *is_counted)
{
    for (;;) {
        const ir_value *value = ir_get(proc, id);
        if (value->op != IR_ADD && value->op != IR_SUB)
            return value->op == IR_INDEX && value->operands[0] == loop;
        const ir_id *x = value->operands;
        if (is_counted[x[1]] && (is_counted[x[0]] || value->op == IR_SUB))
            return false;
        id = x[is_counted[x[1]]];
    }
}

/* Whether each point reads a row of its own in some table, and the passes go along it. */
static bool reads_rows(const ir_proc *proc, const bool *is_live, const bool *is_uniform, ir_id loop, bool *is_counted)
{
    bool is_found = false;
    for (ir_id id = loop + 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        is_counted[id] = value->op == IR_INDEX && value->operands[0] == loop;
        for (int i = 0; i < value->operand_count && value->op != IR_RESULT; i++)
            is_counted[id] |= value->operands[i] < id && value->operands[i] > loop && is_counted[value->operands[i]];
        if (!is_live[id] || value->op != IR_TABLE || !ir_has_levels(value->location) || is_uniform[id])
            continue;
        bool is_row = follows_counter(proc, value->operands[value->operand_count - 1], loop, is_counted);
        for (int i = 0; i < value->operand_count - 1; i++)
            is_row &= !is_counted[value->operands[i]];
        is_found |= is_row;
    }
    return is_found;
}

static bool has_few_passes(const ir_proc *proc, const ir_value *loop)
{
    const ir_value *start = ir_get(proc, loop->operands[IR_START]), *end = ir_get(proc, loop->operands[IR_LOOP_END]);
    return start->op == IR_CONST && end->op == IR_CONST && end->number - start->number < FEWEST_SPECTRAL_PASSES;
}

/* Whether every access to an array that the loop writes is at the pass's own index. */
static bool keeps_to_own_elements(const ir_loop_view *view, const int_vec *accesses, const ir_id *arrays)
{
    const ir_proc *proc = view->proc;
    arena scratch = {0};
    map writes = {0}; /* one for each array */
    VEC_EACH (id, accesses)
        if (ir_get(proc, *id)->op == IR_WRITE)
            *map_pair_slot(&scratch, &writes, arrays[*id], 0) = *id;
    bool keeps = true;
    VEC_EACH (id, accesses) {
        const ir_id *x = ir_get(proc, *id)->operands;
        const int *write = map_find_pair(&writes, arrays[x[IR_STATE]], 0);
        ir_own_index own, written;
        keeps &= !ir_is_within(view->scopes, arrays[x[IR_STATE]], view->loop); /* the passes would share its memory */
        keeps &= !write || (ir_find_own_index(view, x[IR_ADDRESS], &own) &&
                            ir_find_own_index(view, ir_get(proc, *write)->operands[IR_ADDRESS], &written) &&
                            ir_is_same_own_index(proc, &own, &written));
    }
    arena_free(&scratch);
    return keeps;
}

static void rule_out_shared_elements(ir_loop_view view, const bool *is_live, const ir_id *arrays, int *kinds)
{
    arena scratch = {0};
    const int count = view.proc->values.count;
    int_vec *accesses = ARENA_ARRAY(&scratch, int_vec, count);
    for (ir_id id = 1; id < count; id++)
        if (is_live[id] && ir_is_addressed(ir_get(view.proc, id)->op))
            for (ir_id loop = view.scopes[id]; loop; loop = view.scopes[loop])
                VEC_PUSH(&scratch, &accesses[loop], id);
    for (view.loop = 1; view.loop < count; view.loop++)
        if (kinds[view.loop] && !keeps_to_own_elements(&view, &accesses[view.loop], arrays))
            kinds[view.loop] = 0;
    arena_free(&scratch);
}

bool opt_is_in_spectral_loop(const ir_id *scopes, const int *kinds, ir_id id)
{
    for (id = scopes[id]; id && kinds[id] != IR_SPECTRAL_LOOP;)
        id = scopes[id];
    return id != 0;
}

/* Only one of nested loops on whole columns can take the lanes: a spectral one, or else the innermost. The lanes count
 * the passes of any that is inside it together. */
static void choose_among_nested(const ir_proc *proc, const ir_id *scopes, const bool *is_vertical, int *kinds)
{
    for (int round = 0; round < 2; round++)
        for (ir_id id = proc->values.count - 1; id > 0; id--) {
            const ir_value *inner = ir_get(proc, id);
            if (!is_vertical[id] && !ir_is_column_loop(inner))
                continue;
            if (round && kinds[id] == IR_INDEPENDENT_LOOP && opt_is_in_spectral_loop(scopes, kinds, id))
                kinds[id] = 0;
            for (ir_id loop = scopes[id]; loop; loop = scopes[loop])
                if ((round ? kinds[id] : kinds[id] == IR_SPECTRAL_LOOP) ||
                    ir_is_within(scopes, inner->operands[IR_START], loop) ||
                    ir_is_within(scopes, inner->operands[IR_LOOP_END], loop))
                    kinds[loop] = 0;
        }
}

int *opt_classify_loops(const ir_proc *proc, const bool *is_live, const ir_id *scopes, const bool *is_uniform,
                        arena *memory)
{
    const int count = proc->values.count, *uses = count_uses(proc, is_live, memory);
    const ir_id *arrays = ir_find_arrays(proc, memory);
    int *kinds = ARENA_ARRAY(memory, int, count);
    bool has_table = false;
    for (ir_id id = 1; id < count; id++) {
        const ir_value *value = ir_get(proc, id);
        has_table |= value->op == IR_TABLE;
        if (is_live[id] && value->op == IR_LOOP && is_uniform[id] && value->index == 1)
            kinds[id] = IR_INDEPENDENT_LOOP;
        if (is_live[id] && value->op == IR_PHI && !arrays[id] && !is_sum(proc, id, uses))
            kinds[scopes[id]] = 0;
        for (ir_id loop = value->op == IR_SCATTER ? scopes[id] : 0; loop; loop = scopes[loop])
            kinds[loop] = 0;
    }
    rule_out_shared_elements((ir_loop_view){proc, scopes, is_uniform, 0}, is_live, arrays, kinds);
    for (ir_id loop = 1; loop < count && has_table; loop++) {
        arena scratch = {0};
        if (kinds[loop] && !has_few_passes(proc, ir_get(proc, loop)) &&
            reads_rows(proc, is_live, is_uniform, loop, ARENA_ARRAY(&scratch, bool, count)))
            kinds[loop] = IR_SPECTRAL_LOOP;
        arena_free(&scratch);
    }
    choose_among_nested(proc, scopes, ir_find_vertical_loops(proc, is_live, scopes, memory), kinds);
    return kinds;
}

typedef struct {
    const int *kinds;
    const ir_id *scopes;
    ir_id *sums; /* by the next value of a sum: its phi */
} marker;

static ir_id term_of(rewriter *rewrite, ir_id phi, ir_id next)
{
    const ir_value *value = ir_get(rewrite->from, next);
    const ir_id *x = value->operands;
    if (next == phi)
        return ir_const(rewrite->to, value->type, value->type == IR_REAL ? -0.0 : 0);
    if (value->op == IR_SUB)
        return ir_unary(rewrite->to, IR_NEG, rewrite->copies[x[1]]);
    if (value->op == IR_ADD)
        return rewrite->copies[x[x[0] == phi]];
    const ir_id then = term_of(rewrite, phi, x[1]);
    return ir_ternary(rewrite->to, IR_SELECT, rewrite->copies[x[0]], then, term_of(rewrite, phi, x[2]));
}

/* Whether a spectral loop reads the table, and none of its passes changes the row. */
static bool has_shared_row(const rewriter *rewrite, const marker *state, ir_id id)
{
    const ir_value *value = ir_get(rewrite->from, id);
    ir_id loop = state->scopes[id];
    while (loop && !ir_is_column_loop(ir_get(rewrite->from, loop)))
        loop = state->scopes[loop];
    bool is_shared = value->op == IR_TABLE && value->operand_count > 2 && state->kinds[loop] == IR_SPECTRAL_LOOP;
    bool has_levels = false;
    for (int i = 0; is_shared && i < value->operand_count - 1; i++) {
        is_shared = state->scopes[value->operands[i]] < loop;
        has_levels |= ir_has_levels(ir_get(rewrite->from, value->operands[i])->location);
    }
    return is_shared && has_levels;
}

/* The row's number is then found before the loop, and tables with tied extents share it. */
static ir_id read_by_row(ir_proc *proc, const ir_value *shape)
{
    const ir_id zero = ir_const(proc, IR_INT, 0), one = ir_const(proc, IR_INT, 1);
    ir_id row = zero;
    for (int i = 0; i < shape->operand_count - 1; i++) {
        const ir_id extent = ir_extent_value(proc, shape->index, i);
        const ir_id index = ir_binary(proc, IR_MIN, ir_binary(proc, IR_MAX, shape->operands[i], zero),
                                      ir_binary(proc, IR_SUB, extent, one));
        row = ir_binary(proc, IR_ADD, ir_binary(proc, IR_MUL, row, extent), index);
    }
    ir_offer_name(proc, row, "row");
    ir_id operands[] = {row, shape->operands[shape->operand_count - 1]};
    return ir_add(
        proc,
        (ir_value){.op = IR_TABLE, .operands = operands, .operand_count = 2, .index = shape->index, .part = IR_BY_ROW});
}

static ir_id mark_value(rewriter *rewrite, ir_id old, const ir_value *shape)
{
    const marker *state = rewrite->state;
    if (ir_is_counted_loop(shape) && state->kinds[old]) {
        ir_value marked = *shape;
        marked.part = state->kinds[old];
        return ir_add(rewrite->to, marked);
    }
    if (has_shared_row(rewrite, state, old))
        return read_by_row(rewrite->to, shape);
    const ir_id phi = state->sums[old];
    if (!phi)
        return 0;
    const ir_id term = ir_unary(rewrite->to, IR_COPY, term_of(rewrite, phi, old));
    return ir_binary(rewrite->to, IR_ADD, rewrite->copies[phi], term);
}

ir_proc *opt_mark_independent_loops(const ir_proc *proc, arena *memory, arena *scratch)
{
    if (!opt_uses(proc, IR_LOOP))
        return NULL;
    rewriter rewrite = rewrite_begin(proc, memory, scratch);
    const ir_id *scopes = ir_find_scopes(proc, rewrite.is_live, scratch);
    marker state = {opt_classify_loops(proc, rewrite.is_live, scopes, ir_find_uniform(proc, scopes, scratch), scratch),
                    scopes, ARENA_ARRAY(scratch, ir_id, proc->values.count)};
    bool is_needed = false;
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *phi = ir_get(proc, id);
        if (rewrite.is_live[id] && phi->op == IR_PHI && state.kinds[scopes[id]] &&
            ir_is_counted_loop(ir_get(proc, scopes[id]))) {
            state.sums[phi->operands[IR_NEXT]] = ir_is_state(proc, id) ? 0 : id;
            is_needed = true;
        }
    }
    return is_needed ? rewrite_run(&rewrite, mark_value, &state) : NULL;
}
