/* Orders the reversal of a scope, and decides what it computes again.
 *
 * Each reverse sweep needs the values of its forward sweep, which ended a whole pass through the column earlier. To
 * keep them all would take a buffer each. So the scope is divided into phases, one for each pass that the adjoint will
 * take, and a phase computes its values once more, as a generation of their own, which the builder keeps apart. Only
 * carries, `buffer`s and the values that cross between phases are then kept. */
#include "derive/activity.h"
#include "derive/adjoint.h"

static void copy_member(adjoint_pass *pass, ir_id id, bool records);

static bool is_given_by_loop(ir_op op)
{
    return op == IR_PHI || op == IR_INDEX;
}

static bool has_active_result(const adjoint_pass *pass, const adjoint_loop *loop)
{
    VEC_EACH (result, &loop->results)
        if (pass->is_active[*result])
            return true;
    return false;
}

/* Adds to the loop's copy what its reversal needs. */
static void record_loop(adjoint_pass *pass, ir_id old)
{
    transcript *copy = pass->copy;
    ir_proc *proc = copy->to;
    adjoint_loop *loop = pass->loops[old];
    const int depth = checkpoints_depth(proc, copy->copies[old], pass->checkpoints);
    int_vec singles = {0};
    loop->rings.count = 0;
    VEC_EACH (phi, &loop->phis) {
        if (!pass->phis[*phi].is_needed)
            continue;
        if (!adjoint_is_array(pass, *phi)) {
            VEC_PUSH(copy->scratch, &singles, copy->copies[*phi]);
            continue;
        }
        VEC_PUSH(copy->scratch, &loop->rings, ring_record(proc, copy->copies[*phi], adjoint_shape(pass, *phi), depth));
    }
    VEC_EACH (read, &loop->taped)
        pass->tapes[*read] = tape_record(proc, copy->copies[old],
                                         facts_renumber_length(loop->tape_length, copy->measured), copy->copies[*read]);
    loop->record = checkpoints_record(proc, copy->copies[old], &singles, pass->checkpoints, copy->scratch);
    VEC_EACH (ring, &loop->rings)
        ring_finish_record(proc, ring);
    VEC_EACH (read, &loop->taped)
        pass->tapes[*read] = ir_unary(proc, IR_RESULT, pass->tapes[*read]);
}

static void copy_loop(adjoint_pass *pass, ir_id id, bool records)
{
    transcript *copy = pass->copy;
    adjoint_loop *loop = pass->loops[id];
    transcript_copy(copy, id);
    GRAPH_EACH (member, &pass->order.members, id)
        if (is_given_by_loop(ir_get(copy->from, *member)->op))
            transcript_copy(copy, *member);
    adjoint_copy_scope(pass, id, false);
    transcript_close(copy, id);
    VEC_EACH (phi, &loop->phis)
        transcript_close(copy, *phi);
    transcript_stand_at(copy, id);
    if (records && has_active_result(pass, loop))
        record_loop(pass, id);
    VEC_EACH (result, &loop->results)
        transcript_copy(copy, *result);
}

static void copy_member(adjoint_pass *pass, ir_id id, bool records)
{
    const ir_op op = ir_get(pass->copy->from, id)->op;
    if (op == IR_LOOP)
        copy_loop(pass, id, records);
    else if (op == IR_ELEMENT && pass->tapes[id] && pass->loops[pass->scopes[id]]->reversed_counter)
        transcript_replace(pass->copy, id,
                           tape_read(pass->copy->to, pass->tapes[id], pass->loops[pass->scopes[id]]->reversed_counter));
    else if (op == IR_SCATTER) /* an adjoint gives no values */
        pass->copy->copies[id] = ir_const(pass->copy->to, IR_REAL, 0);
    else if (!is_given_by_loop(op) && op != IR_RESULT)
        transcript_copy(pass->copy, id);
}

void adjoint_copy_scope(adjoint_pass *pass, ir_id scope, bool records)
{
    GRAPH_EACH (member, &pass->order.members, scope)
        copy_member(pass, *member, records);
    GRAPH_EACH (member, &pass->order.members, scope)
        if (ir_get(pass->copy->from, *member)->op == IR_CARRY)
            transcript_close(pass->copy, *member);
}

typedef struct {
    const ir_id *members;
    int count;
} cluster;

typedef struct {
    int direction;         /* of its reverse sweeps; 0 if it has none */
    VEC(cluster) clusters; /* from the last to the first */
} phase;

typedef struct {
    adjoint_pass *pass;
    ir_id scope;
    VEC(phase) phases;
    map is_reached; /* by old id: whether terms will come to it */
} phaser;

static void raise_phase(phaser *state, ir_id id, int least, bool is_reached)
{
    adjoint_pass *pass = state->pass;
    if (adjoint_is_table_id(pass, id) || pass->scopes[id] != state->scope)
        return;
    pass->phases[id] = max_int(pass->phases[id], least);
    if (is_reached && pass->is_active[id])
        *map_pair_slot(pass->copy->scratch, &state->is_reached, id, 0) = true;
}

/* The adjoint of a value without levels is known only once its users' pass has ended. */
static void raise_operands(phaser *state, ir_id id, int own, bool is_reached)
{
    const adjoint_pass *pass = state->pass;
    const ir_proc *from = pass->copy->from;
    const ir_value *user = ir_get(from, id);
    const ir_id summand = adjoint_summand(pass, id);
    if (user->op == IR_LOOP)
        VEC_EACH (input, &pass->loops[id]->inputs)
            raise_phase(state, *input, own + pass->loops[id]->is_vertical, is_reached);
    if (user->op == IR_RESULT) {
        const ir_id loop = ir_get(from, user->operands[0])->operands[IR_PHI_LOOP];
        raise_phase(state, loop, own, false);
        if (is_reached)
            *map_pair_slot(pass->copy->scratch, &state->is_reached, loop, 0) = true;
    }
    if (summand)
        raise_phase(state, summand, own, is_reached);
    for (int i = 0; i < user->operand_count && ir_operations[user->op].family != IR_CONTROL; i++) {
        const ir_id operand = user->operands[i];
        const bool flows = is_reached && pass->is_active[operand] && activity_flows(from, user, i);
        const bool waits =
            ir_has_levels(user->location) && (user->op == IR_AT || !ir_has_levels(ir_get(from, operand)->location));
        raise_phase(state, operand, own + (flows && waits), flows && !summand);
    }
}

static phase *phase_at(phaser *state, int number)
{
    while (!state->phases.items || number >= state->phases.count)
        VEC_PUSH(state->pass->copy->scratch, &state->phases, (phase){0});
    return &state->phases.items[number];
}

static void place_cluster(phaser *state, cluster found)
{
    adjoint_pass *pass = state->pass;
    int number = 0, direction = 0;
    bool is_reached = false;
    for (const ir_id *id = found.members; id < found.members + found.count; id++) {
        const ir_value *value = ir_get(pass->copy->from, *id);
        number = max_int(number, pass->phases[*id]);
        is_reached |= adjoint_has_terms(pass, *id) || map_find_pair(&state->is_reached, *id, 0);
        direction = value->op == IR_CARRY && pass->is_active[*id] ? -value->index : direction;
    }
    direction *= is_reached;
    while (direction && phase_at(state, number)->direction == -direction)
        number++;
    phase *own = phase_at(state, number);
    own->direction = direction ? direction : own->direction;
    VEC_PUSH(pass->copy->scratch, &own->clusters, found);
    for (const ir_id *id = found.members; id < found.members + found.count; id++)
        raise_operands(state, *id, number, is_reached);
}

static phaser find_phases(adjoint_pass *pass, ir_id scope)
{
    phaser state = {.pass = pass, .scope = scope};
    const graph *members = &pass->order.members;
    const ir_id *first = members->targets + members->starts[scope],
                *end = members->targets + members->starts[scope + 1];
    GRAPH_EACH (member, members, scope)
        pass->phases[*member] = 0;
    for (const ir_id *begin = end; end > first; end = begin) {
        while (begin > first && pass->order.clusters[begin[-1]] == pass->order.clusters[end[-1]])
            begin--;
        place_cluster(&state, (cluster){begin, (int)(end - begin)});
    }
    return state;
}

static bool takes_several_passes(const adjoint_pass *pass, ir_id scope)
{
    GRAPH_EACH (member, &pass->order.members, scope)
        if (ir_get(pass->copy->from, *member)->op == IR_CARRY ||
            (pass->loops[*member] && pass->loops[*member]->is_vertical))
            return true;
    return false;
}

static bool is_computed_again(const adjoint_pass *pass, ir_id id)
{
    const ir_value *value = ir_get(pass->copy->from, id);
    if (value->op != IR_LOOP)
        return ir_has_levels(value->location) && !value->is_buffer && value->op != IR_CARRY && value->op != IR_AT;
    bool has_levels = false;
    VEC_EACH (result, &pass->loops[id]->results)
        has_levels |= ir_has_levels(ir_get(pass->copy->from, *result)->location);
    return has_levels && !pass->loops[id]->is_vertical;
}

static void compute_again(adjoint_pass *pass, const phase *own)
{
    pass->copy->generation = ++pass->generation_count * pass->generation_step;
    for (int i = own->clusters.count - 1; i >= 0; i--)
        for (int member = 0; member < own->clusters.items[i].count; member++)
            if (is_computed_again(pass, own->clusters.items[i].members[member]))
                copy_member(pass, own->clusters.items[i].members[member], true);
}

void adjoint_reverse_scope(adjoint_pass *pass, ir_id scope)
{
    const phaser state = find_phases(pass, scope);
    const bool has_sweeps = takes_several_passes(pass, scope);
    const unsigned outer_generation = pass->copy->generation;
    const int outer_pass = pass->pass;
    VEC_EACH (own, &state.phases) {
        if (!pass->context.domain)
            pass->pass = ++pass->pass_count * (own->direction ? own->direction : 1);
        if (has_sweeps)
            compute_again(pass, own);
        VEC_EACH (each, &own->clusters)
            adjoint_reverse_cluster(pass, each->members, each->count);
    }
    pass->copy->generation = outer_generation;
    pass->pass = outer_pass;
}
