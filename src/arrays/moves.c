/* Reads arrays from their homes and puts them there. A move writes only the elements that differ from what the home
 * holds; for whole arrays it makes loops, which arrays of one shape share. */
#include "arrays/lowering.h"

static const array_home *home_at(const array_lowering *lower, int home)
{
    return &lower->homes.list.items[home];
}

static ir_id multiply_add(ir_proc *proc, ir_id x, ir_id factor, ir_id term)
{
    return ir_binary(proc, IR_ADD, ir_binary(proc, IR_MUL, x, factor), term);
}

/* A piece is one element of the dimensions that are no axes, counted row by row. */
ir_id lower_address(array_lowering *lower, int number, const element *at)
{
    ir_proc *proc = lower->to;
    const array_home *home = home_at(lower, number);
    const ir_argument *field = &proc->arguments.items[home->argument];
    const int rank = home->argument ? field->dims.count : ARRAYS_MOST_AXES;
    ir_id address = ir_const(proc, IR_INT, 0);
    for (int axis = rank - 1; axis >= 0; axis--) {
        const int length = axis < ARRAYS_MOST_AXES ? home->shape.on[axis] : 0;
        if (length) {
            address = multiply_add(proc, address, facts_length_value(proc, length), at->indices.on[axis]);
        } else if (home->argument) {
            int part = home->part;
            for (int inner = 0; inner < axis; inner++)
                if (inner >= ARRAYS_MOST_AXES || !home->shape.on[inner])
                    part /= field->dims.items[rank - 1 - inner];
            const int count = field->dims.items[rank - 1 - axis];
            address = multiply_add(proc, address, ir_const(proc, IR_INT, count), ir_const(proc, IR_INT, part % count));
        }
    }
    return address;
}

static ir_id add_access(array_lowering *lower, ir_op op, int home, ir_id *operands)
{
    return ir_add(lower->to, (ir_value){.op = op,
                                        .operands = operands,
                                        .operand_count = ir_op_arity(op),
                                        .index = home_at(lower, home)->argument,
                                        .part = home_at(lower, home)->part});
}

static per_axis indices_in(const array_home *home, const element *at)
{
    per_axis indices = {0};
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
        indices.on[axis] = home->shape.on[axis] ? at->indices.on[axis] : 0;
    return indices;
}

ir_id lower_read(array_lowering *lower, int home, ir_id state, const element *at)
{
    const per_axis indices = indices_in(home_at(lower, home), at);
    if (lower->spells_out)
        return access_read(lower->to, state, &indices);
    const ir_id address = lower_address(lower, home, at);
    const int *later = map_find_pair(&lower->forwarded, state, address);
    return add_access(lower, IR_READ, home, (ir_id[]){later ? *later : state, address});
}

/* The call has checked an argument's. Where another's would overflow, it is a number for which there is no memory. */
static ir_id count_components(array_lowering *lower, const array_home *home)
{
    ir_proc *proc = lower->to;
    ir_id count = ir_const(proc, IR_INT, 1);
    for (int i = 0; home->argument && i < proc->arguments.items[home->argument].dims.count; i++)
        count = ir_binary(proc, IR_MUL, count, ir_extent_value(proc, home->argument, i));
    for (int axis = 0, seen = 0; !home->argument && axis < ARRAYS_MOST_AXES; axis++) {
        if (!home->shape.on[axis])
            continue;
        const ir_id length = facts_length_value(proc, home->shape.on[axis]);
        if (seen++)
            count = ir_binary(proc, IR_MIN, count, ir_binary(proc, IR_IDIV, ir_const(proc, IR_INT, INT32_MAX), length));
        count = ir_binary(proc, IR_MUL, count, length);
    }
    return count;
}

ir_id lower_first_state(array_lowering *lower, int number)
{
    const array_home home = *home_at(lower, number);
    if (home.first)
        return home.first;
    if (lower->spells_out)
        return ir_const(lower->to, home.type, 0);
    ir_id operands[] = {home.scope ? ir_unary(lower->to, IR_INDEX, lower_single(lower, home.scope))
                                   : ir_const(lower->to, IR_INT, 0),
                        count_components(lower, &home)};
    return lower->homes.list.items[number].first = ir_add(lower->to, (ir_value){.op = IR_ARRAY,
                                                                                .type = home.type,
                                                                                .location = home.location,
                                                                                .operands = operands,
                                                                                .operand_count = COUNT_OF(operands),
                                                                                .index = home.argument,
                                                                                .part = home.part});
}

ir_id lower_state(array_lowering *lower, ir_id old)
{
    const array_facts *facts = lower->facts;
    const ir_value *value = ir_get(facts->proc, old);
    if (value->op == IR_FIELD && lower->spells_out)
        return ir_field(lower->to, value->index, value->part);
    if (value->op == IR_FIELD)
        return lower_first_state(lower,
                                 homes_of_piece(&lower->homes, facts, value->index, value->part, lower->scratch));
    if (value->op == IR_PHI)
        lower_single(lower, value->operands[IR_PHI_LOOP]);
    if (!lower->copies[old]) {
        lower_finish_loop(lower, facts->scopes[value->operands[0]]);
        lower_stand_at(lower, old);
        lower->copies[old] = ir_unary(lower->to, IR_RESULT, lower->copies[value->operands[0]]);
    }
    return lower->copies[old];
}

/* Some elements of a value go into a home. */
typedef struct {
    const array_move *move;
    ir_id value;
    ir_id *state; /* which moves on */
    bool is_staged;
} writing;

static ir_id with_remedy(array_lowering *lower, ir_id writer, bool *remedy)
{
    while (lower->remedies.count <= writer)
        VEC_PUSH(lower->scratch, &lower->remedies, NULL);
    lower->remedies.items[writer] = remedy;
    return writer;
}

static ir_id add_phi(array_lowering *lower, int home, ir_id start, ir_id loop, bool *remedy)
{
    ir_id operands[] = {start, 0, loop};
    return with_remedy(lower,
                       ir_add(lower->to, (ir_value){.op = IR_PHI,
                                                    .type = ir_get(lower->to, start)->type,
                                                    .location = home_at(lower, home)->location,
                                                    .operands = operands,
                                                    .operand_count = COUNT_OF(operands)}),
                       remedy);
}

static void forward(array_lowering *lower, int home, ir_id start, ir_id later, const element *at)
{
    const ir_id address = lower_address(lower, home, at);
    if (start != later)
        *map_pair_slot(lower->scratch, &lower->forwarded, start, address) = later;
}

static ir_id write_one(array_lowering *lower, const array_move *move, ir_id state, const element *at, ir_id x)
{
    const per_axis indices = indices_in(home_at(lower, move->home), at);
    if (lower->spells_out)
        return access_replace(lower->to, state, &home_at(lower, move->home)->shape, &indices, x);
    ir_id operands[] = {state, lower_address(lower, move->home, at), x};
    return with_remedy(lower, add_access(lower, IR_WRITE, move->home, operands), move->is_careful);
}

/* Until it is written, an element is what it was before the loops began. */
static void write_element(array_lowering *lower, const writing *jobs, int count, const ir_id *starts, element *at)
{
    ir_id *values = ARENA_ARRAY(lower->scratch, ir_id, count);
    for (int i = 0; i < count; i++)
        forward(lower, jobs[i].move->home, starts[i], *jobs[i].state, at);
    for (int i = 0; i < count; i++) {
        const ir_id x = jobs[i].value;
        values[i] = jobs[i].is_staged ? lower_read(lower, lower->kept_homes[x], lower->kept[x], at)
                                      : lower_element(lower, x, at);
    }
    for (int i = 0; i < count; i++) {
        if (ir_get(lower->facts->proc, jobs[i].value)->operand_count)
            lower_stand_at(lower, jobs[i].value);
        *jobs[i].state = write_one(lower, jobs[i].move, *jobs[i].state, at, values[i]);
    }
}

/* Makes a loop for each axis that `at` leaves open. */
static void write_along(array_lowering *lower, const writing *jobs, int count, const ir_id *starts, element at)
{
    ir_proc *proc = lower->to;
    const per_axis shape = home_at(lower, jobs->move->home)->shape;
    int axis = ARRAYS_MOST_AXES - 1;
    while (axis >= 0 && (!shape.on[axis] || at.indices.on[axis]))
        axis--;
    if (axis < 0) {
        write_element(lower, jobs, count, starts,
                      lower_find_element(lower, at.indices, at.pointwise_axes, at.open_cluster));
        return;
    }
    const ir_id loop = access_open_loop(proc, shape.on[axis]);
    at.indices.on[axis] = ir_unary(proc, IR_INDEX, loop);
    ir_id *phis = ARENA_ARRAY(lower->scratch, ir_id, count);
    for (int i = 0; i < count; i++)
        phis[i] = *jobs[i].state = add_phi(lower, jobs[i].move->home, *jobs[i].state, loop, jobs[i].move->is_careful);
    write_along(lower, jobs, count, starts, at);
    for (int i = 0; i < count; i++)
        ir_close(proc, phis[i], *jobs[i].state);
    for (int i = 0; i < count; i++)
        *jobs[i].state = ir_unary(proc, IR_RESULT, phis[i]);
}

/* The homes have one shape. */
static void write_all(array_lowering *lower, const writing *jobs, int count, element at)
{
    ir_id *starts = ARENA_ARRAY(lower->scratch, ir_id, count);
    for (int i = 0; i < count; i++)
        starts[i] = *jobs[i].state;
    if (ir_get(lower->facts->proc, jobs->value)->operand_count)
        lower_stand_at(lower, jobs->value);
    write_along(lower, jobs, count, starts, at);
}

void lower_keep(array_lowering *lower, ir_id old)
{
    if (lower->kept[old])
        return;
    const array_facts *facts = lower->facts;
    const array_move move = {old, homes_add_own(&lower->homes, facts, old, facts->scopes[old], lower->scratch), 0,
                             NULL};
    ir_id state = lower_first_state(lower, move.home);
    if (ir_get(facts->proc, old)->name)
        ir_offer_name(lower->to, state, ir_get(facts->proc, old)->name);
    write_all(lower, &(writing){&move, old, &state, false}, 1, (element){.open_cluster = facts->order.clusters[old]});
    lower->kept[old] = state;
    lower->kept_homes[old] = move.home;
}

static bool is_held(const array_lowering *lower, const array_move *move, ir_id id)
{
    const ir_value *value = ir_get(lower->facts->proc, id);
    const array_home *home = home_at(lower, move->home);
    if (lower->spells_out)
        return value->op == IR_CONST || (facts_is_stored(lower->facts, id) && value->location == home->location &&
                                         facts_are_equal(&lower->facts->shapes[id], &home->shape));
    return move->over
               ? id == move->over
               : value->op == IR_FIELD && home->argument && value->index == home->argument && value->part == home->part;
}

static ir_id state_before(array_lowering *lower, const array_move *move)
{
    return move->over && !lower->spells_out ? lower_state(lower, move->over) : lower_first_state(lower, move->home);
}

/* The updates come latest first. One that a later one repeats is left out. */
static void write_updates(array_lowering *lower, const array_move *move, const int_vec *updates, ir_id *state)
{
    map seen = {0};
    int_vec needed = {0};
    per_axis pins;
    VEC_EACH (update, updates)
        if (facts_is_update(lower->facts, *update, &pins) && !(*map_slot(lower->scratch, &seen, &pins, sizeof pins))++)
            VEC_PUSH(lower->scratch, &needed, *update);
    while (needed.count > 0) {
        const ir_id update = VEC_POP(&needed);
        element at = {.open_cluster = -1};
        facts_is_update(lower->facts, update, &pins);
        for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
            if (pins.on[axis]) {
                at.indices.on[axis] = lower_single(lower, pins.on[axis]);
                at.pointwise_axes |= (unsigned)lower_is_pointwise(lower, pins.on[axis], at.indices.on[axis]) << axis;
            }
        write_all(lower, &(writing){move, update, state, false}, 1, at);
    }
}

/* A careful move shares no loop with one that is not, which may still need what it overwrites. */
static bool can_share_loops(const array_lowering *lower, const array_move *a, const array_move *b)
{
    return *a->is_careful == *b->is_careful &&
           facts_are_equal(&home_at(lower, a->home)->shape, &home_at(lower, b->home)->shape);
}

static void fill_homes(array_lowering *lower, writing *fills, int count)
{
    for (int first = 0, end = 0; first < count; first = end) {
        const array_move *leader = fills[first].move;
        for (int i = first; i < count; i++)
            if (can_share_loops(lower, fills[i].move, leader)) {
                const writing joining = fills[i];
                fills[i] = fills[end];
                fills[end++] = joining;
            }
        write_all(lower, fills + first, end - first, (element){.open_cluster = -1});
    }
}

static void move_all(array_lowering *lower, const array_move *moves, int count, ir_id *states, bool may_stage)
{
    int_vec *updates = ARENA_ARRAY(lower->scratch, int_vec, count);
    writing *fills = ARENA_ARRAY(lower->scratch, writing, count);
    int fill_count = 0;
    for (int i = 0; i < count; i++) {
        const array_move *move = &moves[i];
        const bool is_staged = may_stage && *move->is_careful && lower->facts->axes[move->value];
        ir_id base = move->value;
        per_axis pins;
        states[i] = state_before(lower, move);
        if (is_staged)
            lower_keep(lower, base);
        for (; !is_staged && facts_is_update(lower->facts, base, &pins);
             base = ir_get(lower->facts->proc, base)->operands[2])
            VEC_PUSH(lower->scratch, &updates[i], base);
        if (!is_held(lower, move, base))
            fills[fill_count++] = (writing){move, base, &states[i], is_staged};
        else if (lower->spells_out)
            states[i] = lower->facts->axes[base] ? lower_state(lower, base) : lower_single(lower, base);
    }
    fill_homes(lower, fills, fill_count);
    for (int i = 0; i < count; i++)
        write_updates(lower, &moves[i], &updates[i], &states[i]);
}

void lower_move(array_lowering *lower, const array_move *moves, int count, ir_id *states)
{
    move_all(lower, moves, count, states, true);
}

static int_vec stored_phis(array_lowering *lower, ir_id loop)
{
    int_vec phis = {0};
    GRAPH_EACH (member, &lower->facts->order.members, loop)
        if (lower->homes.of[*member])
            VEC_PUSH(lower->scratch, &phis, *member);
    return phis;
}

static bool is_covering(const array_lowering *lower, ir_id phi)
{
    return lower->facts->is_covering[phi] && !lower->cautions->is_next_staged[phi];
}

/* A phi that covers its array needs no start in memory: each pass finds its own element's. */
ir_id *lower_prepare_loop(array_lowering *lower, ir_id loop)
{
    const int_vec phis = stored_phis(lower, loop);
    array_move *moves = ARENA_ARRAY(lower->scratch, array_move, phis.count);
    ir_id *moved = ARENA_ARRAY(lower->scratch, ir_id, phis.count),
          *starts = ARENA_ARRAY(lower->scratch, ir_id, phis.count);
    int count = 0;
    VEC_EACH (phi, &phis)
        if (!is_covering(lower, *phi))
            moves[count++] = lower->homes.starts[*phi];
    lower_stand_at(lower, loop);
    move_all(lower, moves, count, moved, false);
    for (int i = 0; i < phis.count; i++)
        starts[i] =
            is_covering(lower, phis.items[i]) ? state_before(lower, &lower->homes.starts[phis.items[i]]) : *moved++;
    return starts;
}

void lower_enter_loop(array_lowering *lower, ir_id loop, const ir_id *starts)
{
    const int_vec phis = stored_phis(lower, loop);
    VEC_EACH (phi, &phis) {
        const ir_id start = *starts++;
        const int home = lower->homes.of[*phi];
        const char *name = ir_get(lower->facts->proc, *phi)->name;
        lower->copies[*phi] = add_phi(lower, home, start, lower->copies[loop], &lower->cautions->is_apart[*phi]);
        if (name)
            ir_offer_name(lower->to, lower->spells_out ? lower->copies[*phi] : lower_first_state(lower, home), name);
        if (!is_covering(lower, *phi))
            continue;
        element own = {0};
        for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++)
            own.indices.on[axis] = ir_unary(lower->to, IR_INDEX, lower->copies[loop]);
        forward(lower, home, start, lower->copies[*phi], &own);
    }
}

void lower_finish_loop(array_lowering *lower, ir_id loop)
{
    if (lower->is_finished[loop])
        return;
    lower->is_finished[loop] = true;
    const array_facts *facts = lower->facts;
    const ir_id copy = lower_single(lower, loop);
    GRAPH_EACH (member, &facts->order.members, loop) {
        const ir_value *value = ir_get(facts->proc, *member);
        const ir_id single = facts->axes[*member] ? 0 : lower_single(lower, *member);
        if (single && value->op == IR_PHI)
            ir_close(lower->to, single, lower_single(lower, value->operands[IR_NEXT]));
    }
    ir_close(lower->to, copy, lower_single(lower, ir_get(facts->proc, loop)->operands[IR_LOOP_EXIT]));
    const int_vec phis = stored_phis(lower, loop);
    array_move *moves = ARENA_ARRAY(lower->scratch, array_move, phis.count);
    ir_id *states = ARENA_ARRAY(lower->scratch, ir_id, phis.count);
    for (int i = 0; i < phis.count; i++)
        moves[i] = lower->homes.nexts[phis.items[i]];
    lower_stand_at(lower, loop);
    lower_move(lower, moves, phis.count, states);
    for (int i = 0; i < phis.count; i++)
        ir_close(lower->to, lower->copies[phis.items[i]], states[i]);
}
