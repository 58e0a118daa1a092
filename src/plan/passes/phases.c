/* Groups a kernel's tasks into passes. Each task gets a phase, as early as its sources allow. Parallel work then sinks
 * to the first pass that uses it, and rises again where that leaves less to buffer.
 *
 * A phase of a march is a column step, one pass, and then column loops. The steps of a tile's phase are independent,
 * and a barrier follows them. */
#include <limits.h>
#include <stdlib.h>

#include "plan/passes/tasks.h"
#include "plan/plan.h"

enum { SHIFTED_VALUES_IN_A_TURN = 6 };

typedef struct {
    placement *placed;
    task_graph work;
    graph by_user, by_source;
} phaser;

static task *user_of(const phaser *state, int edge)
{
    return &state->work.tasks.items[state->work.edges.items[edge].user];
}

static task *source_of(const phaser *state, int edge)
{
    return &state->work.tasks.items[state->work.edges.items[edge].source];
}

static bool can_share_pass(const phaser *state, const task *a, const task *b)
{
    if (a->kind != b->kind || a->kind == STEP_LOOP || a->adds_terms != b->adds_terms)
        return false;
    return !state->placed->is_tile || a->kind == STEP_COLUMN ||
           (a->location == b->location && a->direction == b->direction);
}

/* With passes in a CPU's lanes, buffers are in the nearest cache, and short loops over the levels are worth more: one
 * that runs ahead must test each level, and a core cannot overlap long ones. */
static bool ends_pass_in_lanes(const phaser *state, const task *source, const task_read *read)
{
    return placement_is_side_by_side(state->placed, source->owner) && source->kind == STEP_MARCH && read->value &&
           !source->direction && (read->is_shifted || source->cost >= ir_op_cost(IR_LOOP));
}

/* How many phases after its source a user must come. */
static int delay(const phaser *state, int edge)
{
    const task *user = user_of(state, edge), *source = source_of(state, edge);
    const task_read *read = &state->work.reads.items[edge];
    if (source->kind == STEP_LOOP)
        return 1;
    if (user->kind == STEP_LOOP)
        return 0;
    if ((source->is_capture && read->value) || read->needs_later_pass)
        return 1;
    if (state->placed->is_tile)
        return !can_share_pass(state, user, source) || read->is_shifted || read->is_gathered;
    if (ends_pass_in_lanes(state, source, read))
        return 1;
    return source->kind == STEP_MARCH && (user->kind == STEP_COLUMN || read->is_gathered);
}

static int earliest_phase(const phaser *state, int index)
{
    int phase = 0;
    GRAPH_EACH (edge, &state->by_user, index)
        phase = max_int(phase, source_of(state, *edge)->phase + delay(state, *edge));
    return phase;
}

static bool is_read_shifted(const phaser *state, int index)
{
    GRAPH_EACH (edge, &state->by_source, index)
        if (state->work.reads.items[*edge].is_shifted)
            return true;
    return false;
}

/* Shared memory limits how many passes are in flight. */
static bool has_crowded_buffers(const phaser *state)
{
    return state->placed->is_tile && state->placed->has_passes;
}

/* Tasks come output by output, so a turn is a run of them. */
static void place_early(phaser *state)
{
    arena *scratch = state->placed->scratch;
    map directions = {0}; /* of a march: (owner, phase) to the direction of its pass */
    int *last_phases = ARENA_ARRAY(scratch, int, state->placed->proc->values.count);
    int *phases_after_loops = ARENA_ARRAY(scratch, int, state->placed->proc->values.count);
    int turn_phase = 0, turn_values = 0;
    for (int i = 1; i < state->work.tasks.count; i++) {
        task *own = &state->work.tasks.items[i];
        own->phase = earliest_phase(state, i);
        if (state->placed->has_turns && !own->owner) {
            own->phase = max_int(own->phase, turn_phase);
            turn_values += is_read_shifted(state, i);
            if (own->is_sink && turn_values >= SHIFTED_VALUES_IN_A_TURN) {
                turn_phase = own->phase;
                turn_values = 0;
            }
        }
        if (own->loop && has_crowded_buffers(state)) { /* so that what only this loop needs can wait for it */
            own->phase = max_int(own->phase, phases_after_loops[own->owner]);
            phases_after_loops[own->owner] = own->phase + 1;
        }
        while (own->direction && !state->placed->is_tile) {
            int *direction = map_pair_slot(scratch, &directions, own->owner, own->phase);
            if (!*direction || *direction == own->direction) {
                *direction = own->direction;
                break;
            }
            own->phase++;
        }
        if (own->kind != STEP_COLUMN || state->placed->is_tile)
            last_phases[own->owner] = max_int(last_phases[own->owner], own->phase);
    }
    /* Every pass of a loop reads its mask. */
    VEC_EACH (own, &state->work.tasks)
        if (own->is_mask_update)
            own->phase = max_int(own->phase, last_phases[own->owner] + 1);
    VEC_EACH (own, &state->work.tasks)
        last_phases[own->owner] = max_int(last_phases[own->owner], own->phase);
    VEC_EACH (own, &state->work.tasks)
        if (own->is_mask_update)
            own->phase = last_phases[own->owner];
}

static bool is_movable(const task *own)
{
    return own->kind != STEP_COLUMN && own->kind != STEP_LOOP && !own->direction && !own->is_sink && !own->is_capture;
}

static void sink_to_users(phaser *state)
{
    for (int i = state->work.tasks.count - 1; i > 0; i--) {
        int phase = INT_MAX;
        GRAPH_EACH (edge, &state->by_source, i)
            phase = min_int(phase, user_of(state, *edge)->phase - delay(state, *edge));
        /* There each buffer is as large as many others, and work that is finished early leaves the fewest. */
        const bool is_wide = placement_is_side_by_side(state->placed, state->work.tasks.items[i].owner);
        const bool may_wait = is_movable(&state->work.tasks.items[i]) ||
                              (state->work.tasks.items[i].starts_phi && has_crowded_buffers(state));
        if (may_wait && phase != INT_MAX && !is_wide)
            state->work.tasks.items[i].phase = phase;
    }
}

static bool crosses(const phaser *state, int edge)
{
    const task *user = user_of(state, edge), *source = source_of(state, edge);
    return state->work.reads.items[edge].value &&
           (user->phase != source->phase || !can_share_pass(state, user, source));
}

static void count_crossings(const phaser *state, int user, int *crossings, int change)
{
    GRAPH_EACH (edge, &state->by_user, user)
        if (crosses(state, *edge))
            crossings[state->work.reads.items[*edge].value] += change;
}

static int count_sources_freed(const phaser *state, int user, const int *crossings)
{
    int freed = 0;
    ir_id last = 0;
    GRAPH_EACH (edge, &state->by_user, user) {
        const ir_id value = state->work.reads.items[*edge].value;
        freed += value && value != last && crossings[value] == 0 && !crosses(state, *edge);
        last = value;
    }
    return freed;
}

/* Costly work stays with its users, under whose conditions it may be skipped. */
static void rise_to_sources(phaser *state)
{
    int *crossings = ARENA_ARRAY(state->placed->scratch, int, state->placed->proc->values.count);
    for (int i = 1; i < state->work.tasks.count; i++)
        count_crossings(state, i, crossings, 1);
    for (int i = 1; i < state->work.tasks.count; i++) {
        task *own = &state->work.tasks.items[i];
        const int late = own->phase, early = earliest_phase(state, i);
        if (!is_movable(own) || early >= late || own->cost > CONE_MOST_COST)
            continue;
        count_crossings(state, i, crossings, -1);
        own->phase = early;
        if (count_sources_freed(state, i, crossings) < 1 + state->placed->is_tile)
            own->phase = late;
        count_crossings(state, i, crossings, 1);
        GRAPH_EACH (edge, &state->by_source, i)
            if (own->phase != late && state->work.reads.items[*edge].value && user_of(state, *edge)->phase == late &&
                can_share_pass(state, user_of(state, *edge), own))
                crossings[state->work.reads.items[*edge].value]++;
    }
}

typedef struct {
    int key[7]; /* in the order of running; equal keys share a pass */
    int task;
} ranked_task;

static int compare_keys(const void *left, const void *right)
{
    const ranked_task *a = left, *b = right;
    for (int i = 0; i < COUNT_OF(a->key); i++)
        if (a->key[i] != b->key[i])
            return a->key[i] < b->key[i] ? -1 : 1;
    return 0;
}

/* Returns the pass of each task. */
static int *form_passes(const phaser *state)
{
    placement *placed = state->placed;
    const int count = state->work.tasks.count - 1;
    ranked_task *ranked = ARENA_ARRAY(placed->scratch, ranked_task, count);
    for (int i = 0; i < count; i++) {
        const task *own = &state->work.tasks.items[i + 1];
        const bool is_exact = placed->is_tile && own->kind != STEP_COLUMN;
        ranked[i] = (ranked_task){{own->owner, own->phase, (int)own->kind, own->loop, is_exact ? (int)own->location : 0,
                                   is_exact ? own->direction : 0, own->adds_terms},
                                  i + 1};
    }
    qsort(ranked, (size_t)count, sizeof *ranked, compare_keys);

    int *passes = ARENA_ARRAY(placed->scratch, int, count + 1);
    VEC_PUSH(placed->scratch, &placed->passes, (column_pass){.owner = -1});
    for (int i = 0; i < count; i++) {
        const task *own = &state->work.tasks.items[ranked[i].task];
        if (i == 0 || compare_keys(&ranked[i - 1], &ranked[i]) != 0)
            VEC_PUSH(placed->scratch, &placed->passes,
                     (column_pass){.kind = own->kind, .owner = own->owner, .loop = own->loop, .phase = own->phase});
        column_pass *pass = &VEC_LAST(&placed->passes);
        pass->adds_terms = own->adds_terms;
        pass->location = ir_wider(pass->location, own->location);
        pass->direction = own->direction ? own->direction : pass->direction;
        passes[ranked[i].task] = placed->passes.count - 1;
    }
    return passes;
}

void placement_assign_passes(placement *placed)
{
    phaser state = {.placed = placed};
    tasks_find(placed, &state.work);
    state.by_user = dependencies_index(placed->scratch, &state.work.edges, state.work.tasks.count, false);
    state.by_source = dependencies_index(placed->scratch, &state.work.edges, state.work.tasks.count, true);
    place_early(&state);
    sink_to_users(&state);
    rise_to_sources(&state);

    const int count = placed->proc->values.count;
    const int *passes = form_passes(&state);
    placed->pass_of = ARENA_ARRAY(placed->scratch, int, count);
    placed->is_buffered = ARENA_ARRAY(placed->scratch, bool, count);
    for (ir_id id = 1; id < count; id++) {
        placed->pass_of[id] = passes[state.work.of_values[id]];
        if (placed->pass_of[id])
            VEC_PUSH(placed->scratch, &placed->passes.items[placed->pass_of[id]].values, id);
    }
    for (int i = 0; i < placed->sinks.count; i++)
        VEC_PUSH(placed->scratch, &placed->passes.items[passes[state.work.of_sinks[i]]].sinks, i);
    for (int edge = 0; edge < state.work.edges.count; edge++) {
        INVARIANT(user_of(&state, edge)->phase >= source_of(&state, edge)->phase + delay(&state, edge));
        placed->is_buffered[state.work.reads.items[edge].value] |= crosses(&state, edge);
    }
}
