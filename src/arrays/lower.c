/* Lowers a proc with everything in place, checks that no state is overwritten too early, and tries again with a copy
 * wherever one was. So the result is right by that check alone, whatever the guesses were. */
#include "arrays/lowering.h"

bool arrays_are_used(const ir_proc *proc)
{
    VEC_EACH (argument, &proc->arguments)
        for (int i = 0; i < argument->dims.count; i++)
            if (arrays_is_axis(argument, i, proc->rolls_constants))
                return true;
    VEC_EACH (value, &proc->values)
        if (value->op == IR_AXIS || value->op == IR_ELEMENT)
            return true;
    return false;
}

static void lower_stores(array_lowering *lower)
{
    const ir_proc *from = lower->facts->proc;
    array_move *moves = ARENA_ARRAY(lower->scratch, array_move, from->stores.count);
    ir_id *states = ARENA_ARRAY(lower->scratch, ir_id, from->stores.count);
    int count = 0;
    for (int i = 0; i < from->stores.count; i++)
        if (lower->homes.outputs[i].home) {
            moves[count++] = lower->homes.outputs[i];
            lower->to->site = from->stores.items[i].site;
            lower->to->statement = from->stores.items[i].statement;
        }
    lower_move(lower, moves, count, states);
    for (int i = 0; i < from->stores.count; i++) {
        ir_store store = from->stores.items[i];
        store.value = lower->homes.outputs[i].home ? *states++ : lower_single(lower, store.value);
        VEC_PUSH(lower->to->memory, &lower->to->stores, store);
    }
}

static array_lowering lower_once(const array_facts *facts, const array_cautions *cautions, bool spells_out,
                                 arena *memory, arena *scratch)
{
    const ir_proc *from = facts->proc;
    const int count = from->values.count;
    ir_proc *to = arena_copy(memory, from, 1, sizeof *from);
    to->memory = memory;
    to->values.count = to->values.capacity = 1;
    to->stores.count = to->stores.capacity = to->known_capacity = to->range = 0;
    to->arguments.capacity = to->arguments.count;
    array_lowering lower = {facts,
                            cautions,
                            scratch,
                            to,
                            spells_out,
                            homes_assign(facts, cautions, scratch),
                            .copies = ARENA_ARRAY(scratch, ir_id, count),
                            .is_finished = ARENA_ARRAY(scratch, bool, count),
                            .kept = ARENA_ARRAY(scratch, ir_id, count),
                            .kept_homes = ARENA_ARRAY(scratch, int, count)};
    for (ir_id id = 1; id < count; id++)
        if (facts->is_live[id] && !facts->axes[id])
            lower_single(&lower, id);
    lower_stores(&lower);
    for (ir_id id = 1; id < count; id++)
        if (lower.copies[id] && ir_get(from, id)->op == IR_CARRY)
            ir_close(to, lower.copies[id], lower.copies[ir_get(from, id)->operands[IR_NEXT]]);
    return lower;
}

typedef enum { IS_SOUND, TRY_AGAIN, IS_REFUSED } verdict;

static bool is_apartness(const array_lowering *lower, const bool *remedy)
{
    return (uintptr_t)remedy - (uintptr_t)lower->cautions->is_apart < (uintptr_t)lower->facts->proc->values.count;
}

/* A home apart costs one copy before its loop and one after, so that is tried before a copy in every pass. */
static verdict judge(const array_lowering *lower, arrays_fault *fault)
{
    const ir_proc *proc = lower->to;
    arena *scratch = lower->scratch;
    const bool *is_live = ir_find_live(proc, scratch);
    const ir_id *scopes = ir_find_scopes(proc, is_live, scratch);
    const int *clusters = ir_find_order(proc, is_live, scopes, scratch).clusters;
    const int_vec conflicts = ir_find_conflicts(proc, is_live, scopes, clusters, scratch);
    const bool *is_pointwise = ir_find_pointwise_loops(proc, is_live, scopes, clusters, scratch);
    bool *best = NULL;
    ir_id culprit = 0;
    VEC_EACH (writer, &conflicts) {
        bool *remedy = lower->remedies.items[culprit = *writer];
        if (remedy && !*remedy && (!best || is_apartness(lower, remedy) || !is_apartness(lower, best)))
            best = remedy;
    }
    if (best) {
        *best = true;
        return TRY_AGAIN;
    }
    const bool *is_vertical = ir_find_vertical_loops(proc, is_live, scopes, scratch);
    for (ir_id loop = 1; loop < proc->values.count; loop++)
        culprit = is_vertical[loop] && is_pointwise[loop] ? loop : culprit;
    if (!culprit)
        return IS_SOUND;
    *fault = (arrays_fault){ir_get(proc, culprit)->site,
                            "an array whose length comes at run time would have to be stored here, within a sweep or a "
                            "loop that the levels leave one by one",
                            "compute the array before the sweep or the loop, or give it a constant length"};
    return IS_REFUSED;
}

static array_cautions no_cautions(const ir_proc *proc, arena *memory)
{
    return (array_cautions){ARENA_ARRAY(memory, bool, proc->values.count),
                            ARENA_ARRAY(memory, bool, proc->values.count),
                            ARENA_ARRAY(memory, bool, proc->stores.count)};
}

ir_proc *arrays_lower(arena *memory, const ir_proc *proc, arrays_fault *fault)
{
    arena scratch = {0};
    array_facts facts = {&scratch, .proc = proc};
    const array_cautions cautions = no_cautions(proc, &scratch);
    ir_proc *result = NULL;
    for (verdict found = facts_find(&facts, fault) ? TRY_AGAIN : IS_REFUSED; found == TRY_AGAIN;) {
        arena own = {0}, working = {0};
        const array_lowering lower = lower_once(&facts, &cautions, false, &own, &working);
        found = judge(&lower, fault);
        if (found == IS_SOUND) {
            result = lower.to;
            result->memory = memory;
            arena_adopt(memory, &own);
        }
        arena_free(&own);
        arena_free(&working);
    }
    arena_free(&scratch);
    return result;
}

/* A value cannot be overwritten, so the first try is right. */
ir_proc *arrays_spell_out(arena *memory, const ir_proc *proc, arrays_fault *fault)
{
    arena scratch = {0};
    array_facts facts = {&scratch, .proc = proc};
    const array_cautions cautions = no_cautions(proc, &scratch);
    ir_proc *result = facts_find(&facts, fault) ? lower_once(&facts, &cautions, true, memory, &scratch).to : NULL;
    arena_free(&scratch);
    return result;
}

/* A loop or a write may take a pass through the column to itself. */
int64_t arrays_measure_code(const ir_proc *proc)
{
    enum { SIZE_OF_PASS = 24 };
    arena scratch = {0};
    const bool *is_live = ir_find_live(proc, &scratch);
    int64_t size = proc->stores.count;
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        if (!is_live[id] || (value->location == IR_SCALAR && value->op != IR_WRITE))
            continue;
        const bool picks_fields = value->op == IR_PICK && ir_get(proc, value->operands[1])->location != IR_SCALAR;
        size += value->op == IR_LOOP || value->op == IR_WRITE ? SIZE_OF_PASS : picks_fields ? value->operand_count : 1;
    }
    arena_free(&scratch);
    return size;
}
