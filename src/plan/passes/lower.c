/* Lowers one pass to nodes, for every schedule and target.
 *
 * A parallel step computes each of its values at its own level, and reads neighbours from buffers. A march computes
 * each value once, as many levels ahead as its furthest user needs, and keeps it in a window for the others. A carry is
 * its start on the first level, and on the rest a window on its `next`. */
#include <limits.h>

#include "plan/passes/passes.h"

typedef struct {
    lowering *lower;
    const placement *placed;
    arena *scratch; /* of this pass alone */
    int pass;
    bool has_leads; /* a march of the march schedule */
    plan_step step;
    map made;  /* (id, offset) to its node */
    map edges; /* (end, offset) to its node */
    int_vec opened_windows, carry_windows;
    bool has_raised_lead;
} pass_lowering;

lowering lowering_begin(arena *memory, const placement *placed, plan_kernel *kernel)
{
    const int count = placed->proc->values.count;
    VEC_PUSH(memory, &kernel->places, (plan_place){0});
    return (lowering){.placed = placed,
                      .kernel = kernel,
                      .memory = memory,
                      .buffers = ARENA_ARRAY(placed->scratch, int, count),
                      .leads = ARENA_ARRAY(placed->scratch, int, count),
                      .visits = ARENA_ARRAY(placed->scratch, int, count)};
}

static int field_place(lowering *lower, int argument, int component)
{
    int *place = map_pair_slot(lower->placed->scratch, &lower->fields, argument, component);
    if (!*place) {
        const ir_argument *field = &lower->placed->proc->arguments.items[argument];
        *place = lower->kernel->places.count;
        VEC_PUSH(
            lower->memory, &lower->kernel->places,
            (plan_place){PLACE_ARGUMENT, field->type, field->location, .argument = argument, .component = component});
    }
    return *place;
}

/* One of the proc's own takes a level buffer for each component. */
static int array_place(lowering *lower, ir_id state)
{
    const ir_id id = lower->placed->arrays[state];
    const ir_value *array = ir_get(lower->placed->proc, id);
    if (!lower->buffers[id]) {
        lower->buffers[id] = lower->kernel->places.count;
        VEC_PUSH(lower->memory, &lower->kernel->places,
                 (plan_place){array->index ? PLACE_ARGUMENT : PLACE_LEVELS, array->type, array->location, array->index,
                              array->part, id, .components = array->operands[IR_COMPONENTS]});
    }
    return lower->buffers[id];
}

int lowering_buffer(lowering *lower, ir_id id)
{
    const ir_value *value = ir_get(lower->placed->proc, id);
    if (value->op == IR_RESULT && lower->placed->roles[id] == ROLE_RESIDENT)
        return lowering_buffer(lower, value->operands[0]);
    if (!lower->buffers[id]) {
        const plan_place_kind kind = !ir_has_levels(value->location) ? PLACE_COLUMN
                                     : lower->placed->is_profile[id] ? PLACE_PROFILE
                                                                     : PLACE_LEVELS;
        lower->buffers[id] = lower->kernel->places.count;
        VEC_PUSH(lower->memory, &lower->kernel->places,
                 (plan_place){kind, value->type, value->location, .value = id, .is_phi = value->op == IR_PHI,
                              .is_wide = placement_is_wide(lower->placed, id)});
    }
    return lower->buffers[id];
}

static plan_node *node_at(const pass_lowering *state, int node)
{
    return &state->step.body.nodes.items[node];
}

static int add_node(pass_lowering *state, plan_node_kind kind, ir_id id, int offset)
{
    const ir_value *value = ir_get(state->placed->proc, id);
    VEC_PUSH(state->scratch, &state->step.body.nodes,
             (plan_node){kind, value->op, value->type, value->location, id, value->site, .offset = offset});
    VEC_LAST(&state->step.body.nodes).is_uniform =
        state->placed->is_uniform && state->placed->is_uniform[id] && !placement_point_loop(state->placed, id);
    return state->step.body.nodes.count - 1;
}

static int add_user(pass_lowering *state, plan_node_kind kind, ir_id id, int offset, int_vec operands)
{
    const int node = add_node(state, kind, id, offset);
    node_at(state, node)->operands = operands;
    return node;
}

static int add_access(pass_lowering *state, plan_node_kind kind, ir_id id, int offset, int place, int operand)
{
    int_vec operands = {0};
    if (operand)
        VEC_PUSH(state->lower->memory, &operands, operand);
    const int node = add_user(state, kind, id, offset, operands);
    plan_place *accessed = &state->lower->kernel->places.items[place];
    *(kind == NODE_STORE ? &accessed->is_written : &accessed->is_read) = true;
    node_at(state, node)->place = place;
    if (kind == NODE_STORE)
        node_at(state, node)->location = accessed->location;
    return node;
}

/* Whether level k + offset is among the `count` lowest (end < 0) or highest levels of `location`. */
static int edge_node(pass_lowering *state, int end, int count, ir_location location, int offset)
{
    const int bound = (end < 0 ? count : (location == IR_FACE) - count) - offset;
    int *node = map_pair_slot(state->scratch, &state->edges, end, bound);
    if (!*node) {
        *node = add_node(state, NODE_EDGE, 0, bound);
        node_at(state, *node)->type = IR_BOOL;
        node_at(state, *node)->end = end;
    }
    return *node;
}

/* What comes from outside a side-by-side loop is a single value, and a window would make a vector of it. */
static bool is_shared_by_lanes(const pass_lowering *state, ir_id id)
{
    const placement *placed = state->placed;
    return state->has_leads && state->step.is_side_by_side &&
           placed->owners[id] != placed->passes.items[state->pass].owner;
}

/* A CPU finds a field's neighbours in its cache, where a window would have to be stored and loaded again. */
static bool is_reloaded(const pass_lowering *state, ir_id id)
{
    return is_shared_by_lanes(state, id) ||
           (state->lower->kernel->target == PLAN_CPU && ir_get(state->placed->proc, id)->op == IR_FIELD);
}

/* Behind the march, a field that is updated in place no longer holds its old value. */
static bool is_still_in_memory(const pass_lowering *state, ir_id id, int offset)
{
    const ir_proc *proc = state->placed->proc;
    if (is_shared_by_lanes(state, id))
        return true;
    return is_reloaded(state, id) &&
           (state->step.direction * offset >= 0 || proc->arguments.items[ir_get(proc, id)->index].intent == IR_IN);
}

static int offset_of(const pass_lowering *state, ir_id id)
{
    if (is_reloaded(state, id))
        return 0;
    const ir_id whole = state->placed->pass_of[id] == state->pass ? placement_whole(state->placed, id) : id;
    const ir_value *value = ir_get(state->placed->proc, whole);
    const bool has_lead = state->has_leads && (ir_has_levels(value->location) || value->op == IR_LOOP);
    return has_lead ? state->step.direction * state->lower->leads[whole] : 0;
}

static bool is_capture(const ir_value *value)
{
    return value->op == IR_BOTTOM || value->op == IR_TOP;
}

static bool is_computed_here(const pass_lowering *state, ir_id id)
{
    return state->placed->roles[id] == ROLE_REMATERIALISED || state->placed->pass_of[id] == state->pass;
}

static int resolve(pass_lowering *state, ir_id id, int offset);

static int_vec resolve_operands(pass_lowering *state, const ir_value *value, int count, int offset)
{
    int_vec operands = {ARENA_ARRAY(state->lower->memory, int, count), count, count};
    for (int i = 0; i < count; i++)
        operands.items[i] = resolve(state, value->operands[i], offset);
    return operands;
}

static int select_at_edge(pass_lowering *state, ir_id id, int offset)
{
    const ir_value *value = ir_get(state->placed->proc, id);
    const bool is_carry = value->op == IR_CARRY;
    const int end = is_carry ? -value->index : value->op == IR_SPLICE_BOTTOM ? -1 : 1;
    int_vec operands = {0};
    VEC_PUSH(state->lower->memory, &operands,
             edge_node(state, end, is_carry ? 1 : value->index, value->location, offset));
    VEC_PUSH(state->lower->memory, &operands, resolve(state, value->operands[0], offset));
    VEC_PUSH(state->lower->memory, &operands, resolve(state, value->operands[1], is_carry ? offset + end : offset));
    const int node = add_user(state, NODE_OPERATION, id, offset, operands);
    node_at(state, node)->op = IR_SELECT;
    return node;
}

/* A tile's sweep starts on its first level, so its carry can be a window that starts with a known value. That takes a
 * select off the chain from one level to the next, for which the whole block waits. */
static bool is_own_window(const pass_lowering *state, const ir_value *carry)
{
    const ir_value *next = ir_get(state->placed->proc, carry->operands[IR_NEXT]);
    const ir_id start = carry->operands[IR_START];
    const bool is_known = state->placed->roles[start] == ROLE_UNIFORM ||
                          (state->step.is_side_by_side && !ir_has_levels(ir_get(state->placed->proc, start)->location));
    return state->placed->is_tile && is_known && ir_is_pointwise(next->op) && next->op != IR_COPY;
}

static int carry_as_window(pass_lowering *state, ir_id id)
{
    const int node = add_node(state, NODE_WINDOW, id, 0);
    const int start = resolve(state, ir_get(state->placed->proc, id)->operands[IR_START], 0);
    node_at(state, node)->start = start;
    VEC_PUSH(state->scratch, &state->carry_windows, node);
    return node;
}

static int place_in_memory(pass_lowering *state, ir_id id, bool is_gathered)
{
    const ir_value *value = ir_get(state->placed->proc, id);
    const bool is_in_buffer =
        state->placed->roles[id] == ROLE_MATERIALISED && state->placed->pass_of[id] != state->pass;
    if (value->op == IR_FIELD && (is_gathered || !is_in_buffer))
        return field_place(state->lower, value->index, value->part);
    return lowering_buffer(state->lower, id);
}

static int access_array(pass_lowering *state, ir_id id, int offset)
{
    const ir_value *value = ir_get(state->placed->proc, id);
    const int written = value->op == IR_WRITE ? resolve(state, value->operands[IR_WRITTEN], offset) : 0;
    const int address = resolve(state, value->operands[IR_ADDRESS], offset);
    const int node = add_access(state, written ? NODE_STORE : NODE_LOAD, id, offset,
                                array_place(state->lower, value->operands[IR_STATE]), written);
    VEC_PUSH(state->lower->memory, &node_at(state, node)->operands, address);
    return node;
}

static int leave_loop(pass_lowering *state, const ir_value *result, int offset)
{
    const ir_proc *proc = state->placed->proc;
    const int phi = resolve(state, result->operands[0], offset), loop = node_at(state, phi)->loop;
    if (node_at(state, loop)->next)
        return phi;
    const int exit = resolve(state, ir_get(proc, node_at(state, loop)->value)->operands[IR_LOOP_EXIT], offset);
    node_at(state, loop)->next = exit;
    node_at(state, loop)->location = result->location;
    const int_vec phis = node_at(state, loop)->phis;
    VEC_EACH (member, &phis) {
        const int next = resolve(state, ir_get(proc, node_at(state, *member)->value)->operands[IR_NEXT], offset);
        node_at(state, *member)->next = next;
    }
    return phi;
}

static int compute(pass_lowering *state, ir_id id, int offset)
{
    const ir_value *value = ir_get(state->placed->proc, id);
    switch (value->op) {
    case IR_LEVEL:
        return add_node(state, NODE_LEVEL, id, offset);
    case IR_FIELD:
        return add_access(state, NODE_LOAD, id, offset, place_in_memory(state, id, false), 0);
    case IR_READ:
    case IR_WRITE:
        return access_array(state, id, offset);
    case IR_SPLICE_BOTTOM:
    case IR_SPLICE_TOP:
        return select_at_edge(state, id, offset);
    case IR_CARRY:
        return is_own_window(state, value) ? carry_as_window(state, id) : select_at_edge(state, id, offset);
    case IR_AT: {
        const int level = resolve(state, value->operands[1], offset);
        return add_access(state, NODE_GATHER, id, offset, place_in_memory(state, value->operands[0], true), level);
    }
    case IR_TABLE:
    case IR_SCATTER:
    case IR_PICK: {
        /* A kernel finds a pick's elements in an array. */
        const int count = value->op == IR_PICK && !state->placed->is_host ? 1 : value->operand_count;
        return add_user(state, NODE_LOOKUP, id, offset, resolve_operands(state, value, count, offset));
    }
    case IR_LOOP:
        return add_user(state, NODE_LOOP, id, offset, resolve_operands(state, value, 2, offset));
    case IR_INDEX:
        return add_node(state, NODE_INDEX, id, offset);
    case IR_PHI:
        return add_user(state, NODE_PHI, id, offset, resolve_operands(state, value, 1, offset));
    case IR_RESULT:
        return leave_loop(state, value, offset);
    case IR_COPY:
        return resolve(state, value->operands[0], offset);
    default:
        return add_user(state, NODE_OPERATION, id, offset,
                        resolve_operands(state, value, value->operand_count, offset));
    }
}

static int window(pass_lowering *state, ir_id id, int offset)
{
    const int direction = state->step.direction;
    INVARIANT(direction * (offset_of(state, id) - offset) > 0);
    int node = 0;
    for (int at = offset_of(state, id) - direction; at != offset - direction; at -= direction) {
        int *made = map_pair_slot(state->scratch, &state->made, id, at);
        if (!*made) {
            *made = add_node(state, NODE_WINDOW, id, at);
            VEC_PUSH(state->scratch, &state->opened_windows, *made);
        }
        node = *made;
    }
    return node;
}

/* The node of `id` at level k + offset. */
static int resolve(pass_lowering *state, ir_id id, int offset)
{
    const placement *placed = state->placed;
    const ir_value *value = ir_get(placed->proc, id);
    if (value->op == IR_SHIFT)
        return resolve(state, value->operands[0], offset + value->index);
    const ir_id loop = placement_point_loop(placed, id);
    if (loop || !ir_has_levels(value->location))
        offset = offset_of(state, id);
    const int *made = map_find_pair(&state->made, id, offset);
    if (made)
        return *made;

    const bool has_one_level = value->op != IR_LEVEL && (state->has_leads || placed->pass_of[id] == state->pass);
    int node;
    if (placed->roles[id] == ROLE_UNIFORM)
        node = add_node(state, NODE_UNIFORM, id, 0);
    else if (has_one_level && offset != offset_of(state, id) && !is_still_in_memory(state, id, offset))
        return window(state, id, offset);
    else if (is_computed_here(state, id) || (value->op == IR_READ && placed->roles[id] == ROLE_RESIDENT))
        node = compute(state, id, offset);
    else
        node = add_access(state, NODE_LOAD, id, offset, place_in_memory(state, id, false), 0);
    if (loop && node_at(state, node)->value == id) {
        const int loop_node = resolve(state, loop, offset_of(state, loop));
        node_at(state, node)->loop = loop_node;
        if (value->op == IR_PHI)
            VEC_PUSH(state->lower->memory, &node_at(state, loop_node)->phis, node);
    }
    return *map_pair_slot(state->scratch, &state->made, id, offset) = node;
}

static void raise_lead(pass_lowering *state, ir_id id, int lead)
{
    lowering *lower = state->lower;
    const ir_value *value = ir_get(state->placed->proc, id);
    if (value->op == IR_SHIFT) {
        raise_lead(state, value->operands[0], lead + state->step.direction * value->index);
        return;
    }
    const ir_id whole = state->placed->pass_of[id] == state->pass ? placement_whole(state->placed, id) : id;
    if (lower->visits[whole] == state->pass && lower->leads[whole] >= lead)
        return;
    lower->visits[whole] = state->pass;
    lower->leads[whole] = max_int(lead, 0);
    state->has_raised_lead = true;
    for (int i = 0; i < value->operand_count && state->placed->roles[id] == ROLE_REMATERIALISED; i++)
        raise_lead(state, value->operands[i], lower->leads[whole]);
}

static void settle_leads(pass_lowering *state, const column_pass *pass)
{
    const placement *placed = state->placed;
    do {
        state->has_raised_lead = false;
        for (int at = pass->values.count - 1; at >= 0; at--) {
            const ir_id id = pass->values.items[at];
            const ir_value *value = ir_get(placed->proc, id);
            raise_lead(state, id, 0);
            for (int i = value->op == IR_AT || ir_is_addressed(value->op); i < value->operand_count; i++)
                raise_lead(state, value->operands[i], state->lower->leads[placement_whole(placed, id)]);
        }
    } while (state->has_raised_lead);
}

/* An `out` has no old values to wait for. Only a sweep's are written early, since a march with none may be cut. */
static bool is_written_early(const pass_lowering *state, const pass_sink *sink)
{
    const ir_proc *proc = state->placed->proc;
    const ir_argument *field = sink->store ? &proc->arguments.items[sink->store->argument] : NULL;
    return field && field->intent == IR_OUT && state->has_leads && state->placed->passes.items[state->pass].direction &&
           state->placed->pass_of[sink->value] == state->pass && ir_get(proc, sink->value)->location == field->location;
}

enum { ANY_LEAD = INT_MAX / 2 };

/* The highest lead that a value can take without moving a sweep or a loop. `known` has those of the pass's values. */
static int find_free_lead(const pass_lowering *state, const map *known, ir_id id)
{
    const placement *placed = state->placed;
    const ir_value *value = ir_get(placed->proc, id);
    const int *found = map_find_pair(known, id, 0);
    if (found || !is_computed_here(state, id))
        return found ? *found : ANY_LEAD;
    if (placed->pass_of[id] == state->pass && (!cone_can_hold(value) || placement_whole(placed, id) != id))
        return state->lower->leads[placement_whole(placed, id)];
    int lead = ANY_LEAD;
    for (int i = 0; i < value->operand_count; i++)
        lead = min_int(lead, find_free_lead(state, known, value->operands[i]));
    return value->op == IR_SHIFT ? lead - state->step.direction * value->index : lead;
}

/* No lead is negative, and an `inout` is written with none, so a march reads each level before it overwrites it. Where
 * one output makes a sweep run ahead, all that follows from the sweep goes with it, and so needs no windows. */
static void find_leads(pass_lowering *state, const column_pass *pass)
{
    const placement *placed = state->placed;
    VEC_EACH (sink, &pass->sinks)
        raise_lead(state, placed->sinks.items[*sink].value, 0);
    settle_leads(state, pass);
    if (!pass->direction)
        return;
    map free_leads = {0};
    VEC_EACH (id, &pass->values) {
        const int lead = find_free_lead(state, &free_leads, *id);
        *map_pair_slot(state->scratch, &free_leads, *id, 0) = lead;
    }
    VEC_EACH (id, &pass->values) {
        const int lead = *map_find_pair(&free_leads, *id, 0);
        if (lead < ANY_LEAD / 2 && !placed->is_buffered[*id]) /* a buffer written in step can take another's slot */
            raise_lead(state, *id, lead);
    }
    settle_leads(state, pass);
}

static void lower_value(pass_lowering *state, ir_id id)
{
    const ir_value *value = ir_get(state->placed->proc, id);
    const int offset = offset_of(state, id);
    const int node = resolve(state, is_capture(value) ? value->operands[0] : id, offset);
    state->step.has_sweep |= value->op == IR_CARRY;
    if (!state->placed->is_buffered[id])
        return;
    plan_node *store =
        node_at(state, add_access(state, NODE_STORE, id, offset, lowering_buffer(state->lower, id), node));
    if (is_capture(value)) {
        store->end = value->op == IR_BOTTOM ? -1 : 1;
        store->location = ir_get(state->placed->proc, value->operands[0])->location;
    }
}

static void lower_sink(pass_lowering *state, const pass_sink *sink)
{
    const int offset = is_written_early(state, sink) ? offset_of(state, sink->value) : 0;
    const int node = resolve(state, sink->value, offset);
    if (state->placed->is_host) {
        int_vec operands = {0};
        VEC_PUSH(state->lower->memory, &operands, node);
        add_user(state, NODE_EXPORT, sink->value, 0, operands);
        return;
    }
    const int place = sink->store ? field_place(state->lower, sink->store->argument, sink->store->component)
                                  : lowering_buffer(state->lower, sink->phi);
    const int store = add_access(state, NODE_STORE, sink->value, offset, place, node);
    node_at(state, store)->is_sum = sink->is_sum;
    if (sink->store)
        node_at(state, store)->site = sink->store->site;
    else if (!sink->is_next)
        node_at(state, store)->site = ir_get(state->placed->proc, sink->phi)->site;
}

/* The oldest level of a window moves on first. Finding what feeds one can open others. */
static void close_windows(pass_lowering *state)
{
    for (int i = 0; i < state->opened_windows.count; i++) {
        const int node = state->opened_windows.items[i];
        const int next =
            resolve(state, node_at(state, node)->value, node_at(state, node)->offset + state->step.direction);
        node_at(state, node)->next = next;
    }
    while (state->opened_windows.count > 0)
        VEC_PUSH(state->lower->memory, &state->step.body.windows, VEC_POP(&state->opened_windows));
    VEC_EACH (node, &state->carry_windows) {
        const int next =
            resolve(state, ir_get(state->placed->proc, node_at(state, *node)->value)->operands[IR_NEXT], 0);
        node_at(state, *node)->next = next;
        VEC_PUSH(state->lower->memory, &state->step.body.windows, *node);
    }
}

static void cover(plan_step *step, const plan_node *node)
{
    if (plan_node_is_given(node) || node->kind == NODE_WINDOW || !ir_has_levels(node->location))
        return;
    if (step->direction > 0)
        step->lowest = min_int(step->lowest, -node->offset);
    if (step->direction < 0 || node->kind == NODE_STORE)
        step->highest = max_int(step->highest, (node->location == IR_FACE) - 1 - node->offset);
}

/* A march starts early enough for the values that run ahead, and ends with its last write. A load that feeds no window
 * is needed only where its users are. */
static void find_range(plan_step *step, bool has_leads)
{
    step->highest = !has_leads && step->location == IR_FACE ? 0 : -1;
    if (!has_leads)
        return;
    VEC_EACH (node, &step->body.nodes)
        if (node->kind != NODE_LOAD)
            cover(step, node->kind == NODE_WINDOW ? &step->body.nodes.items[node->next] : node);
}

plan_step lowering_make_step(lowering *lower, int pass_index)
{
    const placement *placed = lower->placed;
    const column_pass *pass = &placed->passes.items[pass_index];
    arena scratch = {0};
    pass_lowering state = {.lower = lower,
                           .placed = placed,
                           .scratch = &scratch,
                           .pass = pass_index,
                           .has_leads = pass->kind == STEP_MARCH && !placed->is_tile,
                           .step = {.kind = pass->kind, .location = pass->location, .direction = pass->direction}};
    if (pass->kind == STEP_MARCH && !pass->direction) /* either way will do, so follow the memory */
        state.step.direction = placed->proc->options->is_top_down ? -1 : 1;
    state.step.is_side_by_side = placement_is_side_by_side(placed, pass->owner);
    state.step.adds_terms = pass->adds_terms;
    VEC_PUSH(&scratch, &state.step.body.nodes, (plan_node){0});
    if (state.has_leads)
        find_leads(&state, pass);
    VEC_EACH (id, &pass->values)
        lower_value(&state, *id);
    VEC_EACH (sink, &pass->sinks)
        lower_sink(&state, &placed->sinks.items[*sink]);
    close_windows(&state);
    find_range(&state.step, state.has_leads);
    VEC_MOVE(lower->memory, &state.step.body.nodes);
    arena_free(&scratch);
    return state.step;
}

static void find_clamps(pass_lowering *state, ir_id loop)
{
    const placement *placed = state->placed;
    const ir_loop_view view = {placed->proc, placed->scopes, placed->is_uniform, loop};
    map seen = {0};
    for (ir_id id = loop; id < placed->proc->values.count; id++) {
        const ir_value *write = ir_get(placed->proc, id);
        if (write->op != IR_WRITE || !ir_is_within(placed->scopes, id, loop))
            continue;
        ir_own_index own;
        const bool is_own = ir_find_own_index(&view, write->operands[IR_ADDRESS], &own);
        INVARIANT(is_own);
        if (!own.last || (*map_pair_slot(state->scratch, &seen, own.position, own.last))++)
            continue;
        const int position = resolve(state, own.position, 0);
        const plan_clamp clamp = {position, resolve(state, own.last, 0)};
        VEC_PUSH(state->lower->memory, &state->step.clamps, clamp);
    }
}

plan_step lowering_make_counted_loop(lowering *lower, ir_id loop)
{
    const ir_value *value = ir_get(lower->placed->proc, loop);
    arena scratch = {0};
    pass_lowering state = {lower, lower->placed, &scratch, .pass = -1,
                           .step = {.kind = STEP_LOOP,
                                    .site = value->site,
                                    .loop = loop,
                                    .is_side_by_side = placement_is_side_by_side(lower->placed, loop)}};
    VEC_PUSH(&scratch, &state.step.body.nodes, (plan_node){0});
    for (int i = 0; i < COUNT_OF(state.step.bounds); i++)
        state.step.bounds[i] = resolve(&state, value->operands[i], 0);
    if (plan_step_shares_out_passes(lower->kernel, &state.step))
        find_clamps(&state, loop);
    VEC_MOVE(lower->memory, &state.step.body.nodes);
    arena_free(&scratch);
    return state.step;
}
