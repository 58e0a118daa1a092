/* Where a loop reads and writes only a few elements of an array, the same ones in every pass, each becomes a variable
 * of the loop, and is stored after it. `flux[band] += x` is then a sum like any other. */
#include "ir/ir.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

enum { MOST_ELEMENTS = 4, MOST_DEPTH = 12 };

/* What a state's phi keeps. */
typedef struct {
    bool is_ruled_out;
    int count;
    ir_id addresses[MOST_ELEMENTS];
    bool is_read[MOST_ELEMENTS];
    ir_id phis[MOST_ELEMENTS];
} kept_set;

typedef struct {
    const ir_id *scopes;
    ir_id *phi_of;                  /* by state: the phi that it descends from through writes alone, or 0 */
    kept_set *sets;                 /* by that phi */
    ir_id (*values)[MOST_ELEMENTS]; /* by state: the copies of its elements */
} keeper;

/* An address less its last index, if that is a constant. */
static ir_id base_of(const ir_proc *proc, ir_id address, double *constant)
{
    const ir_value *value = ir_get(proc, address);
    *constant = value->op == IR_CONST ? value->number : 0;
    for (int i = 0; i < 2 && value->op == IR_ADD; i++)
        if (ir_get(proc, value->operands[i])->op == IR_CONST) {
            *constant = ir_get(proc, value->operands[i])->number;
            return value->operands[!i];
        }
    return value->op == IR_CONST ? 0 : address;
}

/* Its number in the set, which may be the next; or -1 if it might be one of the others. */
static int find_element(const ir_proc *proc, const kept_set *set, ir_id address)
{
    double own, other;
    const ir_id base = base_of(proc, address, &own);
    for (int i = 0; i < set->count; i++) {
        if (!ir_is_same_uniform(proc, base, base_of(proc, set->addresses[i], &other)))
            return -1;
        if (own == other)
            return i;
    }
    return set->count < MOST_ELEMENTS ? set->count : -1;
}

/* Whether a uniform value can be computed before the loop: it needs no later loop of the host's. */
static bool can_precede(const ir_proc *proc, ir_id id, ir_id loop, int depth)
{
    const ir_value *value = ir_get(proc, id);
    bool can = id < loop || (value->op != IR_RESULT && depth < MOST_DEPTH);
    for (int i = 0; can && id > loop && i < value->operand_count; i++)
        can = can_precede(proc, value->operands[i], loop, depth + 1);
    return can;
}

static void note_access(const keeper *state, const ir_proc *proc, const bool *is_uniform, const ir_value *access)
{
    const ir_id phi = state->phi_of[access->operands[IR_STATE]], address = access->operands[IR_ADDRESS];
    kept_set *set = &state->sets[phi];
    const int element = find_element(proc, set, address);
    if (!phi || element < 0 || !is_uniform[address] || ir_is_within(state->scopes, address, state->scopes[phi]) ||
        !can_precede(proc, address, state->scopes[phi], 0)) {
        set->is_ruled_out = true;
        return;
    }
    set->count = max_int(set->count, element + 1);
    set->addresses[element] = address;
    set->is_read[element] |= access->op == IR_READ;
}

/* An element that is not read may have no value yet. */
static bool is_kept(const keeper *state, ir_id old_state)
{
    const kept_set *set = &state->sets[state->phi_of[old_state]];
    bool is_worth_it = set->count > 0 && !set->is_ruled_out;
    for (int i = 0; i < set->count; i++)
        is_worth_it &= set->is_read[i];
    return is_worth_it;
}

static bool find_kept(const rewriter *rewrite, keeper *state)
{
    const ir_proc *proc = rewrite->from;
    const bool *is_uniform = ir_find_uniform(proc, state->scopes, rewrite->scratch);
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        if (!rewrite->is_live[id])
            continue;
        if (ir_is_addressed(value->op))
            note_access(state, proc, is_uniform, value);
        if (value->op == IR_WRITE)
            state->phi_of[id] = state->phi_of[value->operands[IR_STATE]];
        if (value->op == IR_PHI && ir_is_state(proc, id)) {
            state->sets[state->phi_of[value->operands[IR_START]]].is_ruled_out = true; /* an inner loop writes */
            state->phi_of[id] = id;
            state->sets[id].is_ruled_out = !is_uniform[state->scopes[id]];
        }
    }
    bool is_any = false;
    for (ir_id id = 1; id < proc->values.count; id++)
        if (state->phi_of[id] == id) {
            state->sets[id].is_ruled_out |= ir_get(proc, ir_get(proc, id)->operands[IR_NEXT])->op != IR_WRITE;
            is_any |= is_kept(state, id);
        }
    return is_any;
}

/* It may have been computed after the loop began. */
static ir_id copy_address(rewriter *rewrite, ir_id old)
{
    const ir_value *value = ir_get(rewrite->from, old);
    for (int i = 0; i < value->operand_count && !rewrite->copies[old]; i++)
        copy_address(rewrite, value->operands[i]);
    return rewrite->copies[old] ? rewrite->copies[old]
                                : (rewrite->copies[old] = ir_add(rewrite->to, rewrite_shape(rewrite, old)));
}

static ir_id access(ir_proc *proc, const ir_value *array, ir_id state, ir_id address, ir_id written)
{
    ir_id operands[] = {state, address, written};
    return ir_add(proc, (ir_value){.op = written ? IR_WRITE : IR_READ,
                                   .type = array->type,
                                   .location = array->location,
                                   .operands = operands,
                                   .operand_count = written ? 3 : 2,
                                   .index = array->index,
                                   .part = array->part});
}

static const ir_value *last_write(const ir_proc *proc, ir_id phi)
{
    return ir_get(proc, ir_get(proc, phi)->operands[IR_NEXT]);
}

static ir_id open_elements(rewriter *rewrite, ir_id old, const ir_value *shape)
{
    const keeper *state = rewrite->state;
    kept_set *set = &state->sets[old];
    for (int i = 0; i < set->count; i++) {
        ir_id operands[] = {access(rewrite->to, last_write(rewrite->from, old), shape->operands[IR_START],
                                   copy_address(rewrite, set->addresses[i]), 0),
                            0, shape->operands[IR_PHI_LOOP]};
        ir_value phi = *shape;
        phi.operands = operands;
        state->values[old][i] = set->phis[i] = ir_add(rewrite->to, phi);
    }
    return shape->operands[IR_START];
}

static ir_id store_elements(rewriter *rewrite, ir_id phi)
{
    const keeper *state = rewrite->state;
    const kept_set *set = &state->sets[phi];
    ir_id stored = rewrite->copies[phi], results[MOST_ELEMENTS];
    for (int i = 0; i < set->count; i++)
        results[i] = ir_unary(rewrite->to, IR_RESULT, set->phis[i]);
    for (int i = 0; i < set->count; i++)
        stored =
            access(rewrite->to, last_write(rewrite->from, phi), stored, rewrite->copies[set->addresses[i]], results[i]);
    return stored;
}

static ir_id keep_value(rewriter *rewrite, ir_id old, const ir_value *shape)
{
    const keeper *state = rewrite->state;
    const ir_id *x = ir_get(rewrite->from, old)->operands;
    if (shape->op == IR_PHI)
        return is_kept(state, old) ? open_elements(rewrite, old, shape) : 0;
    if ((shape->op != IR_RESULT && !ir_is_addressed(shape->op)) || !is_kept(state, x[IR_STATE]))
        return 0;
    if (shape->op == IR_RESULT)
        return store_elements(rewrite, x[0]);
    const ir_id phi = state->phi_of[x[IR_STATE]];
    const kept_set *set = &state->sets[phi];
    const int element = find_element(rewrite->from, set, x[IR_ADDRESS]);
    if (shape->op == IR_READ)
        return state->values[x[IR_STATE]][element];
    for (int i = 0; i < set->count; i++) {
        state->values[old][i] = i == element ? shape->operands[IR_WRITTEN] : state->values[x[IR_STATE]][i];
        if (old == ir_get(rewrite->from, phi)->operands[IR_NEXT])
            ir_close(rewrite->to, set->phis[i], state->values[old][i]);
    }
    return shape->operands[IR_STATE];
}

ir_proc *opt_keep_elements(const ir_proc *proc, arena *memory, arena *scratch)
{
    if (!opt_uses(proc, IR_WRITE))
        return NULL;
    rewriter rewrite = rewrite_begin(proc, memory, scratch);
    const int count = proc->values.count;
    keeper state = {ir_find_scopes(proc, rewrite.is_live, scratch), ARENA_ARRAY(scratch, ir_id, count),
                    ARENA_ARRAY(scratch, kept_set, count),
                    (ir_id(*)[MOST_ELEMENTS])ARENA_ARRAY(scratch, ir_id, (size_t)count * MOST_ELEMENTS)};
    return find_kept(&rewrite, &state) ? rewrite_run(&rewrite, keep_value, &state) : NULL;
}
