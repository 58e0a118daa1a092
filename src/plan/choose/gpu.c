/* Searches a GPU kernel's choices. A few of them change its steps, and each of those is a draft; the others are tried
 * on every draft. Arranging a draft's bodies is the costly part, so it is left out where the draft cannot win. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plan/choose/cost_model.h"
#include "plan/choose/targets.h"
#include "plan/kernel/kernel.h"

enum {
    MOST_DRAFTS = 17,
    MOST_CANDIDATES = 48,
    /* Beyond this, a further draft takes too long to make for what it may gain. */
    MOST_VALUES_FOR_ALL_DRAFTS = 3000,
    MOST_REGISTERS_TO_SPILL = 500,
};

typedef struct {
    plan_choice choice;
    int draft, order;
    double cost;
} candidate;

typedef struct {
    arena memory; /* each has its own, since most are thrown away */
    plan_kernel kernel;
    step_work *work;
    double least_cost;
    bool is_tried;
} draft;

typedef struct {
    const ir_proc *ir;
    const plan_choice *request;
    bool has_independent_loop;
    arena scratch;
    draft drafts[MOST_DRAFTS];
    int draft_count;
    VEC(candidate) found;
    double best_cost;
} search;

/* The values to try for a key: the requested one, or else the compiler's own list. */
typedef struct {
    int count, values[8];
} value_list;

#define EACH_VALUE(key, state, ...)                                                                                    \
    for (value_list key##_list =                                                                                       \
             values_of((state)->request->key, (const int[]){__VA_ARGS__}, COUNT_OF(((const int[]){__VA_ARGS__})));     \
         key##_list.count > 0 && (choice.key = key##_list.values[--key##_list.count], true);)

/* In reverse, since the loop takes them from the end. Repeats are left out. */
static value_list values_of(int requested, const int *own, int count)
{
    value_list list = {requested != PLAN_OPEN, {requested}};
    for (int i = count - 1; i >= 0 && requested == PLAN_OPEN; i--)
        if (i == 0 || own[i] != own[i - 1])
            list.values[list.count++] = own[i];
    return list;
}

static bool wants(const search *state, plan_schedule schedule)
{
    return state->request->schedule == PLAN_OPEN || state->request->schedule == (int)schedule;
}

/* A kernel that needs more registers than it may have spills to global memory, or must be cut. */
static double excess_factor(const plan_kernel *kernel)
{
    const int limit = min_int(kernel->choice.registers, plan_register_budget(kernel->ir->options));
    return kernel->registers <= limit ? 1 : 4.0 * kernel->registers / limit;
}

/* What changes no launch bound and no spill is set without configuring the kernel again. */
static void try_block(search *state, draft *own, plan_choice choice)
{
    plan_kernel *kernel = &own->kernel;
    kernel->choice = choice;
    kernel->choice.threads = min_int(choice.threads, kernel->max_threads);
    const double cost = cost_estimate(kernel, own->work) * excess_factor(kernel);
    state->best_cost = fmin(state->best_cost, cost);
    VEC_PUSH(&state->scratch, &state->found,
             (candidate){kernel->choice, (int)(own - state->drafts), state->found.count, cost});
}

/* Blocks drift apart in a long loop, so the rest of a sector would leave the cache before the next block wants it. */
static int least_columns(const plan_kernel *kernel)
{
    enum { SECTOR_BYTES = 32 };
    const config *options = kernel->ir->options;
    VEC_EACH (step, &kernel->steps)
        VEC_EACH (node, &step->body.nodes)
            if (plan_node_address(node) && !node->loop && ir_has_levels(node->location) &&
                kernel->places.items[node->place].kind == PLACE_ARGUMENT && !options->is_level_fastest)
                return SECTOR_BYTES / config_real_bytes(options);
    return 1;
}

/* A sweep has a thread for each column in each pass, and one warp holds enough of them. */
static void try_blocks_of_passes(search *state, draft *own, plan_choice choice)
{
    const bool is_level_fastest = state->ir->options->is_level_fastest, may_branch = !state->ir->options->is_strict;
    const bool is_spectral = choose_has_loop(state->ir, IR_SPECTRAL_LOOP);
    const int least = least_columns(&own->kernel);
    EACH_VALUE (division, state, PLAN_SCALED_DIVISION, may_branch ? PLAN_BRANCHING_DIVISION : PLAN_SCALED_DIVISION)
        EACH_VALUE (lanes, state, is_level_fastest, is_spectral ? PLAN_PASS_LANES : is_level_fastest)
            EACH_VALUE (threads, state, 256, 128, 512)
                EACH_VALUE (passes, state, min_int(16, 32 / least), min_int(8, 32 / least), 4, 2)
                    EACH_VALUE (columns, state, least, max_int(least, 8 / choice.passes),
                                max_int(least, 16 / choice.passes), max_int(least, 32 / choice.passes)) {
                        plan_configure_kernel(&own->kernel, choice);
                        try_block(state, own, own->kernel.choice);
                    }
}

static void try_blocks(search *state, draft *own)
{
    plan_kernel *kernel = &own->kernel;
    plan_choice choice = kernel->choice;
    const bool is_tile = choice.schedule == PLAN_TILE, has_columns = is_tile || choice.schedule == PLAN_CHUNK;
    const bool is_level_fastest = state->ir->options->is_level_fastest, may_branch = !state->ir->options->is_strict;
    EACH_VALUE (division, state, PLAN_SCALED_DIVISION, may_branch ? PLAN_BRANCHING_DIVISION : PLAN_SCALED_DIVISION)
        EACH_VALUE (prefetch, state, false,
                    choice.schedule == PLAN_MARCH && !choice.batch && (!is_level_fastest || choice.relay))
            EACH_VALUE (lanes, state, is_level_fastest, is_level_fastest || is_tile)
                EACH_VALUE (threads, state, 128, has_columns ? 256 : 128, is_tile ? 64 : has_columns ? 256 : 128)
                    EACH_VALUE (columns, state, 32, is_tile ? 16 : 32, is_tile ? 8 : 32, is_tile ? 4 : 32,
                                is_tile ? 1 : 32) {
                        /* A block of one column has no more threads than levels anyway, and its lanes can only be
                         * those. */
                        if (is_tile && choice.columns == 1 && state->request->columns == PLAN_OPEN &&
                            ((choice.threads < 256 && state->request->threads == PLAN_OPEN) ||
                             (choice.lanes != PLAN_LEVEL_LANES && state->request->lanes == PLAN_OPEN)))
                            continue;
                        choice.lanes = choice.lanes == PLAN_PASS_LANES ? PLAN_LEVEL_LANES : choice.lanes;
                        try_block(state, own, choice);
                    }
}

/* Each spilled value passes through a register at every use. With this many, ptxas no longer keeps to the estimate. */
static bool spills_too_much(const plan_kernel *kernel)
{
    const int words = kernel->spill_cells * config_real_bytes(kernel->ir->options) / 4;
    return 3 * words > 2 * kernel->choice.registers;
}

/* After the registers that it needs, a heavy march tries each step of occupancy that spills could bring it to. */
static void try_registers(search *state, draft *own, plan_choice choice)
{
    enum { LEAST_WORTH_SPILLING = 128 };
    const int budget = plan_register_budget(state->ir->options);
    plan_kernel *kernel = &own->kernel;
    choice.registers = state->request->registers == PLAN_OPEN ? PLAN_OPEN : min_int(state->request->registers, budget);
    if (plan_has_passes_in_threads(kernel)) {
        try_blocks_of_passes(state, own, choice);
        return;
    }
    plan_configure_kernel(kernel, choice);
    try_blocks(state, own);
    const int needed = kernel->registers;
    if (choice.registers != PLAN_OPEN || choice.schedule != PLAN_MARCH || choice.batch ||
        needed > MOST_REGISTERS_TO_SPILL)
        return;
    for (choice.registers = budget; choice.registers >= min_int(budget, LEAST_WORTH_SPILLING);
         choice.registers = plan_next_register_step(choice.registers)) {
        if (choice.registers >= needed)
            continue;
        plan_configure_kernel(kernel, choice);
        if (choice.registers < budget && spills_too_much(kernel))
            return;
        try_blocks(state, own);
    }
}

static void try_schedule(search *state, draft *own, plan_schedule schedule)
{
    plan_choice choice = own->kernel.choice;
    choice.schedule = (int)schedule;
    choice.threads = 128;
    const int least = schedule == PLAN_CHUNK, most = schedule == PLAN_POINTWISE ? 0 : 4;
    EACH_VALUE (batch, state, least, min_int(most, 1), min_int(most, 2), min_int(most, schedule == PLAN_MARCH ? 3 : 2),
                most) {
        plan_choice tried = choice;
        tried.batch = max_int(choice.batch, least);
        const bool may_relay = schedule == PLAN_MARCH && !tried.batch && state->ir->options->is_level_fastest;
        const int wish = state->request->relay;
        for (tried.relay = may_relay && wish == true; tried.relay <= (may_relay && wish != false); tried.relay++)
            try_registers(state, own, tried);
    }
}

static void try_draft(search *state, draft *own)
{
    own->is_tried = true;
    plan_arrange_kernel(&own->memory, &own->kernel);
    own->work = cost_measure_steps(&own->memory, &own->kernel);
    if (own->kernel.schedule == PLAN_TILE) {
        try_schedule(state, own, PLAN_TILE);
        return;
    }
    if (wants(state, PLAN_POINTWISE) && !plan_why_not_pointwise(&own->kernel))
        try_schedule(state, own, PLAN_POINTWISE);
    if (wants(state, PLAN_MARCH))
        try_schedule(state, own, PLAN_MARCH);
    if (wants(state, PLAN_CHUNK) && !plan_why_not_chunks(&own->kernel))
        try_schedule(state, own, PLAN_CHUNK);
}

/* Before it is arranged, a draft seems to need no registers for its values, so its best cost is a lower bound. */
static draft *add_draft(search *state, plan_choice choice)
{
    draft *own = &state->drafts[state->draft_count++];
    own->kernel = plan_draft_kernel(&own->memory, state->ir, PLAN_CUDA, choice);
    if (choice.schedule != PLAN_TILE)
        return own;
    search bound = {.ir = state->ir, .request = state->request, .best_cost = INFINITY};
    bound.drafts[0] = *own;
    bound.drafts[0].work = cost_measure_steps(&bound.scratch, &own->kernel);
    try_schedule(&bound, bound.drafts, PLAN_TILE);
    own->least_cost = bound.best_cost;
    arena_free(&bound.scratch);
    return own;
}

static bool needs_passes(const search *state)
{
    return state->has_independent_loop && state->request->passes > 1;
}

static void add_tiles(search *state, plan_choice choice)
{
    enum { MOST_BUFFERS_WITHOUT_TURNS = 6 };
    const bool is_small = state->ir->values.count <= MOST_VALUES_FOR_ALL_DRAFTS;
    EACH_VALUE (staging, state, false, is_small && !state->ir->options->no_shared)
        EACH_VALUE (recompute, state, false, is_small) {
            choice.turns = state->request->turns == true;
            const draft *own = add_draft(state, choice);
            choice.turns = true;
            if (state->request->turns == PLAN_OPEN && choice.passes <= 1 &&
                own->kernel.slot_counts[PLACE_LEVELS] > MOST_BUFFERS_WITHOUT_TURNS)
                add_draft(state, choice);
        }
}

/* How many passes run side by side changes no step, so any number above 1 stands for all. */
static void add_tiles_of_passes(search *state)
{
    plan_choice choice = {.schedule = PLAN_TILE, .passes = 2};
    EACH_VALUE (jam, state, 1, choose_has_loop(state->ir, IR_SPECTRAL_LOOP) ? 2 : 1)
        add_tiles(state, choice);
}

static const char *find_obstacle(search *state)
{
    const plan_choice *request = state->request;
    if (request->staging == true && state->ir->options->no_shared)
        return "staging=yes, as --no-shared was given";
    if (needs_passes(state))
        return wants(state, PLAN_TILE) ? NULL : "passes side by side, as they need schedule=tile";
    if (request->schedule == PLAN_TILE)
        return NULL;
    const plan_kernel *march =
        &add_draft(state, (plan_choice){.schedule = PLAN_MARCH, .passes = state->has_independent_loop})->kernel;
    const char *obstacle = request->schedule == PLAN_POINTWISE ? plan_why_not_pointwise(march)
                           : request->schedule == PLAN_CHUNK   ? plan_why_not_chunks(march)
                                                               : NULL;
    return obstacle
               ? arena_printf(&state->scratch, "schedule=%s, as %s", plan_schedule_name(request->schedule), obstacle)
               : NULL;
}

static void try_drafts(search *state, bool tries_all)
{
    for (;;) {
        draft *next = NULL;
        for (draft *own = state->drafts; own < state->drafts + state->draft_count; own++)
            if (!own->is_tried && (!next || own->least_cost < next->least_cost))
                next = own;
        if (!next || (state->found.count > 0 && next->least_cost >= state->best_cost * (tries_all ? 2 : 1)))
            return;
        try_draft(state, next);
    }
}

/* Costs within a thousandth count as equal, so that the last bits of a logarithm decide nothing. */
static int compare_candidates(const void *left, const void *right)
{
    const candidate *a = left, *b = right;
    const double first = round(1000 * log(a->cost)), second = round(1000 * log(b->cost));
    return first != second ? (first < second ? -1 : 1) : a->order - b->order;
}

/* Of those that the model cannot tell apart, which are mostly one kernel under several names, it keeps one. */
static void list_candidates(arena *memory, const search *state, string_vec *candidates)
{
    int counts[PLAN_CHUNK + 1] = {0};
    VEC_EACH (found, &state->found) {
        if ((found > state->found.items && found->cost == found[-1].cost) ||
            counts[found->choice.schedule]++ >= MOST_CANDIDATES / 3)
            continue;
        VEC_PUSH(memory, candidates, plan_choice_text(memory, &found->choice, PLAN_CUDA));
    }
}

const char *choose_for_gpu(arena *memory, const ir_proc *ir, const plan_choice *request, plan_kernel *kernel,
                           string_vec *candidates)
{
    search state = {ir, request, choose_has_independent_loop(ir), .best_cost = INFINITY};
    const char *obstacle = find_obstacle(&state);
    if (obstacle) {
        obstacle = arena_string(memory, obstacle, strlen(obstacle));
    } else {
        /* A pointwise kernel would be the same as a tile, with more to do for its indices. */
        if (wants(&state, PLAN_TILE) && !needs_passes(&state) &&
            (request->schedule == PLAN_TILE || plan_why_not_pointwise(&state.drafts[0].kernel)))
            add_tiles(&state, (plan_choice){.schedule = PLAN_TILE, .passes = state.has_independent_loop});
        if (wants(&state, PLAN_TILE) && state.has_independent_loop && request->passes != 1)
            add_tiles_of_passes(&state);
        try_drafts(&state, candidates != NULL);
        qsort(state.found.items, (size_t)state.found.count, sizeof(candidate), compare_candidates);
        const candidate *best = state.found.items;
        *kernel = state.drafts[best->draft].kernel;
        plan_configure_kernel(kernel, best->choice);
        arena_adopt(memory, &state.drafts[best->draft].memory);
        if (candidates)
            list_candidates(memory, &state, candidates);
    }
    for (int i = 0; i < state.draft_count; i++)
        arena_free(&state.drafts[i].memory);
    arena_free(&state.scratch);
    return obstacle;
}
