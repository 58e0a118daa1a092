/* Decides where a CPU kernel asks the cache for each field. Memory should be busy all the time, and a core has room
 * for only so many requests, so they are spread over the kernel's work: a burst of them stalls it. */
#include "plan/body/body.h"

typedef struct {
    arena *memory;
    const plan_body *body;
    plan_prefetch_vec wanted;
    int placed;
    int64_t cost, total_cost;
} spreader;

/* The work of an inner branch or a loop is not counted, since it may be skipped. */
static void spread_over(spreader *state, plan_block *block, bool is_outermost)
{
    VEC_EACH (statement, block) {
        const plan_node *node = &state->body->nodes.items[statement->node];
        if (statement->is_branch && is_outermost)
            spread_over(state, &statement->body, false);
        if (statement->is_branch || node->kind != NODE_OPERATION)
            continue;
        state->cost += ir_op_cost(node->op);
        while (state->total_cost && state->placed * state->total_cost < state->cost * state->wanted.count)
            VEC_PUSH(state->memory, &statement->prefetches, state->wanted.items[state->placed++]);
    }
}

static void place_in_step(arena *memory, plan_step *step, plan_prefetch_vec wanted)
{
    spreader measure = {.body = &step->body};
    spread_over(&measure, &step->body.block, true);
    if (measure.cost < PLAN_MOST_LIGHT_COST)
        VEC_EACH (each, &wanted)
            VEC_PUSH(memory, &step->body.prefetches, *each);
    else
        spread_over(&(spreader){memory, &step->body, wanted, .total_cost = measure.cost}, &step->body.block, true);
}

static bool is_in_field(const plan_kernel *kernel, const plan_node *node)
{
    const plan_place *place = &kernel->places.items[plan_place_owner(kernel, node->place)];
    return (node->kind == NODE_LOAD || node->kind == NODE_STORE) && place->kind == PLACE_ARGUMENT &&
           ir_has_levels(place->location) && !kernel->ir->arguments.items[place->argument].is_profile;
}

/* Adds the fields that the step is the first to go through, each at its access that is furthest along the march.
 * `positions`, by place, count from 1. */
static void list_streams(arena *memory, const plan_kernel *kernel, const plan_step *step, int *positions,
                         plan_prefetch_vec *streams)
{
    const int earlier = streams->count;
    VEC_EACH (node, &step->body.nodes) {
        if (step->kind != STEP_MARCH || step->is_side_by_side || !is_in_field(kernel, node) || plan_node_address(node))
            continue;
        const int field = plan_place_owner(kernel, node->place);
        if (!positions[field]) {
            VEC_PUSH(memory, streams, (plan_prefetch){.place = field, .offset = node->offset});
            positions[field] = streams->count;
        }
        plan_prefetch *own = &streams->items[positions[field] - 1];
        if (positions[field] > earlier && step->direction * (node->offset - own->offset) > 0)
            own->offset = node->offset;
    }
}

static int march_work(const plan_step *step)
{
    return step->kind == STEP_MARCH && !step->is_side_by_side ? plan_step_cost(step) + step->body.nodes.count : 0;
}

/* Memory would be idle during a solver's second sweep, so that fetches the start of the next tile. */
static void give_head_start(arena *memory, plan_kernel *kernel, const plan_step *first, plan_prefetch_vec streams)
{
    plan_step *longest = NULL;
    VEC_EACH (step, &kernel->steps)
        if (step > first && march_work(step) > (longest ? march_work(longest) : 0))
            longest = step;
    if (!longest)
        return;
    longest->head_start = 256 * longest->body.nodes.count / (first->body.nodes.count + longest->body.nodes.count);
    if (longest->head_start)
        place_in_step(memory, longest, streams);
}

static void fetch_ahead(arena *memory, plan_kernel *kernel, int *positions)
{
    plan_prefetch_vec streams = {0};
    const plan_step *only = NULL;
    VEC_EACH (step, &kernel->steps) {
        const int first = streams.count;
        list_streams(memory, kernel, step, positions, &streams);
        step->has_streams = streams.count > first;
        if (!step->has_streams)
            continue;
        place_in_step(memory, step, (plan_prefetch_vec){streams.items + first, streams.count - first, 0});
        only = first ? NULL : step;
    }
    kernel->stream_count = streams.count;
    if (only && plan_has_bands(kernel, only) && plan_is_light(kernel))
        give_head_start(memory, kernel, only, streams);
}

/* A transposed tile is copied in whole before the kernel starts, so it is fetched a tile ahead. Each march takes some
 * of the fields, in proportion to its work, whichever of them it uses itself. */
static void fetch_next_tile(arena *memory, plan_kernel *kernel, int *positions)
{
    plan_prefetch_vec streams = {0};
    int64_t total_work = 0, work = 0;
    VEC_EACH (step, &kernel->steps) {
        list_streams(memory, kernel, step, positions, &streams);
        total_work += march_work(step);
    }
    int first = 0;
    VEC_EACH (step, &kernel->steps) {
        work += march_work(step);
        const int end = total_work ? (int)((2 * work * streams.count + total_work) / (2 * total_work)) : 0;
        if (end > first)
            place_in_step(memory, step, (plan_prefetch_vec){streams.items + first, end - first, 0});
        first = end;
    }
}

/* The first step of a loop that goes through a component fetches the next pass's. */
static void fetch_next_components(arena *memory, plan_kernel *kernel)
{
    int_vec loops = {0};
    map fetched = {0}; /* (place, address) */
    VEC_EACH (step, &kernel->steps) {
        if (step->loop && step->kind == STEP_LOOP)
            VEC_PUSH(memory, &loops, step->loop);
        loops.count -= step->loop && step->kind == STEP_END_LOOP;
        plan_prefetch_vec wanted = {0};
        for (int i = 1; i < step->body.nodes.count && loops.count > 0 && march_work(step); i++) {
            const plan_node *node = &step->body.nodes.items[i],
                            *address = &step->body.nodes.items[plan_node_address(node)];
            const bool is_own = kernel->places.items[node->place].kind == PLACE_LEVELS;
            if ((is_own || is_in_field(kernel, node)) && address->is_uniform && address->value > VEC_LAST(&loops) &&
                !(*map_pair_slot(memory, &fetched, node->place, address->value))++)
                VEC_PUSH(memory, &wanted, (plan_prefetch){node->place, 0, i, VEC_LAST(&loops)});
        }
        if (wanted.count > 0)
            place_in_step(memory, step, wanted);
    }
}

void plan_place_prefetches(arena *memory, plan_kernel *kernel)
{
    int *positions = ARENA_ARRAY(memory, int, kernel->places.count);
    (plan_is_transposed(kernel) ? fetch_next_tile : fetch_ahead)(memory, kernel, positions);
    fetch_next_components(memory, kernel);
}
