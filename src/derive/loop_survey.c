/* Finds what each loop reads and changes, and how much of its past its reversal needs. */
#include "derive/activity.h"
#include "derive/adjoint.h"

static ir_id loop_of_phi(const ir_proc *proc, ir_id phi)
{
    return ir_get(proc, phi)->operands[IR_PHI_LOOP];
}

/* For each loop from `inner` outward that the value read is not in. */
static void note_input(adjoint_pass *pass, ir_id inner, ir_id read, map *is_noted)
{
    const ir_id home = adjoint_is_table_id(pass, read) ? 0 : pass->scopes[read];
    for (ir_id loop = inner; loop && loop != home && loop != read; loop = pass->scopes[loop])
        if (!(*map_pair_slot(pass->copy->scratch, is_noted, loop, read))++)
            VEC_PUSH(pass->copy->scratch, &pass->loops[loop]->inputs, read);
}

static void note_inputs(adjoint_pass *pass, ir_id id, map *is_noted)
{
    const ir_value *user = ir_get(pass->copy->from, id);
    for (int i = 0; i < user->operand_count && user->op != IR_RESULT; i++)
        note_input(pass, user->op == IR_LOOP ? id : pass->scopes[id], user->operands[i], is_noted);
    if (user->op == IR_TABLE && pass->is_active[id])
        note_input(pass, pass->scopes[id], adjoint_table_id(pass, user->index), is_noted);
    const ir_id array = adjoint_array_read(pass, id, &(per_axis){0});
    if (array)
        note_input(pass, pass->scopes[id], array, is_noted);
}

static void list_members(adjoint_pass *pass)
{
    const ir_proc *from = pass->copy->from;
    arena *scratch = pass->copy->scratch;
    const bool *is_vertical = ir_find_vertical_loops(from, pass->copy->is_live, pass->scopes, scratch);
    map is_noted = {0};
    for (ir_id id = 1; id < from->values.count; id++) {
        const ir_value *value = ir_get(from, id);
        if (!pass->copy->is_live[id])
            continue;
        if (value->op == IR_LOOP) {
            pass->loops[id] = ARENA_NEW(scratch, adjoint_loop);
            pass->loops[id]->is_vertical = is_vertical[id];
        }
        if (value->op == IR_PHI)
            VEC_PUSH(scratch, &pass->loops[loop_of_phi(from, id)]->phis, id);
        if (value->op == IR_RESULT)
            VEC_PUSH(scratch, &pass->loops[loop_of_phi(from, value->operands[0])]->results, id);
        const bool gathers = (value->op == IR_AT || value->op == IR_ELEMENT) && pass->is_active[id];
        const bool writes = value->op == IR_PHI && adjoint_is_array(pass, id);
        for (ir_id loop = pass->scopes[id]; loop && (gathers || writes); loop = pass->scopes[loop]) {
            pass->loops[loop]->has_gather |= gathers;
            pass->loops[loop]->is_vertical |= writes;
        }
        note_inputs(pass, id, &is_noted);
    }
}

/* A link of a phi is the phi itself, or a link with a term added or an element replaced. */
typedef struct {
    adjoint_pass *pass;
    ir_id *owners;   /* by link: its phi */
    int *other_uses; /* by id: other than to make the next link */
    bool *is_read;   /* by phi: one of its links has such a use */
} chains;

static ir_id owner_in(const chains *found, ir_id id, ir_id loop)
{
    return found->pass->scopes[id] == loop ? found->owners[id] : 0;
}

static void extend_chain(chains *found, ir_id id, ir_id loop)
{
    const adjoint_pass *pass = found->pass;
    const ir_value *value = ir_get(pass->copy->from, id);
    const ir_id *x = value->operands;
    ir_id link = 0;
    if (value->op == IR_ADD || value->op == IR_SUB) {
        link = x[value->op == IR_ADD && !owner_in(found, x[0], loop)];
    } else if (value->op == IR_SELECT && adjoint_is_array(pass, id)) {
        link = x[2];
    } else if (value->op == IR_SELECT && owner_in(found, x[1], loop) == owner_in(found, x[2], loop)) {
        link = x[2];
        found->other_uses[x[1]] -= owner_in(found, x[1], loop) != 0;
    } else if (value->op == IR_RESULT && pass->phis[x[0]].is_chained) {
        link = ir_get(pass->copy->from, x[0])->operands[IR_START];
        found->is_read[owner_in(found, link, loop)] |= found->is_read[x[0]];
    }
    found->owners[id] = value->op == IR_PHI ? id : owner_in(found, link, loop);
    found->other_uses[link] -= owner_in(found, link, loop) != 0;
}

/* Its inner loops come first. */
static void follow_chains(chains *found, ir_id loop)
{
    adjoint_pass *pass = found->pass;
    GRAPH_EACH (member, &pass->order.members, loop)
        extend_chain(found, *member, loop);
    VEC_EACH (phi, &pass->loops[loop]->phis) {
        const ir_id next = ir_get(pass->copy->from, *phi)->operands[IR_NEXT];
        pass->phis[*phi].is_chained = owner_in(found, next, loop) == *phi;
        found->other_uses[next] -= pass->phis[*phi].is_chained;
    }
    GRAPH_EACH (member, &pass->order.members, loop)
        found->is_read[found->owners[*member]] |= found->other_uses[*member] > 0;
}

/* Whether loops, one within the other, do nothing to the array but replace each of its elements at most once. */
static bool is_filled(const chains *found, ir_id phi)
{
    const ir_proc *from = found->pass->copy->from;
    const ir_value *next = ir_get(from, ir_get(from, phi)->operands[IR_NEXT]);
    if (found->is_read[phi] || facts_own_axis(found->pass->facts, phi) < 0)
        return false;
    if (next->op != IR_RESULT)
        return next->operands[2] == phi;
    return ir_get(from, next->operands[0])->operands[IR_START] == phi && is_filled(found, next->operands[0]);
}

/* What was in an array before it was filled has no derivative, so nothing need be taken out of its adjoint. */
static bool keeps_adjoint(const chains *found, ir_id phi)
{
    const adjoint_pass *pass = found->pass;
    if (!adjoint_is_array(pass, phi))
        return pass->phis[phi].is_chained && !found->is_read[phi];
    const ir_id start = ir_get(pass->copy->from, phi)->operands[IR_START];
    return is_filled(found, phi) && (!pass->is_active[start] || pass->phis[start].keeps_adjoint);
}

static void classify_phis(adjoint_pass *pass, arena *scratch)
{
    const ir_proc *from = pass->copy->from;
    const int count = from->values.count;
    chains found = {pass, ARENA_ARRAY(scratch, ir_id, count), ARENA_ARRAY(scratch, int, count),
                    ARENA_ARRAY(scratch, bool, count)};
    for (ir_id id = 1; id < count; id++) {
        const ir_value *user = ir_get(from, id);
        for (int i = 0; pass->copy->is_live[id] && user->op != IR_RESULT && i < user->operand_count; i++)
            found.other_uses[user->operands[i]]++;
    }
    for (ir_id id = count - 1; id > 0; id--)
        if (pass->loops[id])
            follow_chains(&found, id);
    for (ir_id id = 1; id < count; id++) {
        if (!pass->is_active[id] || ir_get(from, id)->op != IR_PHI)
            continue;
        pass->phis[id].keeps_adjoint = keeps_adjoint(&found, id);
        const bool is_apart = adjoint_is_array(pass, id) && !found.is_read[id] && facts_own_axis(pass->facts, id) >= 0;
        pass->loops[pass->scopes[id]]->is_ordered |= !pass->phis[id].keeps_adjoint && !is_apart;
    }
}

/* The values that the transposes in a scope read: coefficients, conditions, indices and the control of inner loops. */
static void list_coefficients(adjoint_pass *pass, ir_id scope, int_vec *needed, arena *scratch)
{
    const ir_proc *from = pass->copy->from;
    GRAPH_EACH (member, &pass->order.members, scope) {
        const ir_value *value = ir_get(from, *member);
        if (value->op == IR_LOOP)
            list_coefficients(pass, *member, needed, scratch);
        if (!pass->is_active[*member])
            continue;
        const formula *rule = formula_of(&pass->formulas, value->op);
        const unsigned read = rule ? formula_values_read(rule, adjoint_active_operands(pass, value)) : 0;
        for (int i = 0; i < value->operand_count; i++)
            if (rule ? read >> i & 1 : !activity_flows(from, value, i))
                VEC_PUSH(scratch, needed, value->operands[i]);
        if (read >> FORMULA_RESULT)
            VEC_PUSH(scratch, needed, *member);
    }
}

static void need_phi(adjoint_pass *pass, ir_id phi)
{
    adjoint_loop *loop = pass->loops[pass->scopes[phi]];
    pass->phis[phi].is_needed = loop->needs_states = loop->is_ordered = true;
    if (adjoint_is_array(pass, phi) && __builtin_popcount(pass->facts->axes[phi]) == ARRAYS_MOST_AXES)
        transcript_refuse(pass->copy, pass->scopes[phi],
                          "an adjoint cannot save the states of this loop, whose array has six long dimensions",
                          "make one of its dimensions a short constant");
}

static void find_needed_states(adjoint_pass *pass, ir_id old)
{
    const ir_proc *from = pass->copy->from;
    adjoint_loop *loop = pass->loops[old];
    arena scratch = {0};
    map is_needed = {0};
    int_vec pending = {0};
    loop->tape_length = pass->facts ? tape_find_length(from, old) : 0;
    list_coefficients(pass, old, &pending, &scratch);
    while (pending.count > 0) {
        const ir_id id = VEC_POP(&pending);
        if (!adjoint_is_inside(pass, id, old) || (*map_pair_slot(&scratch, &is_needed, id, 0))++)
            continue;
        const ir_value *value = ir_get(from, id);
        const ir_id array = adjoint_array_read(pass, id, &(per_axis){0});
        if (loop->tape_length && pass->scopes[id] == old && pass->scopes[array] == old &&
            ir_get(from, array)->op == IR_PHI) {
            VEC_PUSH(pass->copy->scratch, &loop->taped, id);
            continue;
        }
        if (value->op == IR_PHI && pass->scopes[id] == old)
            need_phi(pass, id);
        for (int i = 0; i < value->operand_count; i++)
            VEC_PUSH(&scratch, &pending, value->operands[i]);
    }
    arena_free(&scratch);
}

void adjoint_survey_loops(adjoint_pass *pass)
{
    arena scratch = {0};
    list_members(pass);
    classify_phis(pass, &scratch);
    arena_free(&scratch);
    for (ir_id id = 1; id < pass->copy->from->values.count; id++)
        if (pass->loops[id])
            find_needed_states(pass, id);
}
