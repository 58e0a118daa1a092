/* A multiprocessor's resident blocks each go round three stations: they queue for the memory, queue for the pipes, and
 * wait for their own latencies. Mean-value analysis of that network gives their throughput. Its constants are round
 * figures from NVIDIA's documents and from gpusim; `fusec tune` is for where a real device differs. */
#include "plan/choose/cost_model.h"

#include <math.h>

#include "plan/choose/targets.h"

enum {
    WARP = 32,
    SCHEDULERS = 4,
    SECTOR_BYTES = 32,
    LINE_BYTES = 128,
    CACHE_BYTES = 320 * 1024, /* a multiprocessor's first level, and its share of the second */
    MEMORY_LATENCY = 750,     /* under load */
    CACHE_LATENCY = 300,
    SHARED_LATENCY = 30,
    DEPENDENT_LATENCY = 10, /* from one instruction to one that needs it */
    BRANCH_LATENCY = 30,
    BARRIER_LATENCY = 40,
    ACCESS_INSTRUCTIONS = 5, /* with its address */
    STEP_INSTRUCTIONS = 40,  /* for the loops and indices of a tile's step, at each batch of points */
    SCALING_PRODUCTS = 2,
    ASSUMED_ITERATIONS = 4, /* of a loop whose length depends on the data */
    LOADS_AT_FIRST_USE = 8, /* in a body with no batch, about so many loads are waited for together */
};

static const double instructions_per_operation = 2.0; /* with its share of copies and of tests of words */
static const double cycles_per_instruction = 2.3;     /* of a warp that has a scheduler to itself */
static const double page_cost = 0.6;                  /* of opening a page of memory, in sectors */
/* A warp makes as many sub-steps as its slowest column. Branches and loops at each point part ways as often between
 * columns as between levels, but a wide block waits for its slowest warp. */
static const double sub_step_spread = 1.6, wait_for_slowest_warp = 0.04;

static const double uneven_sweeps = 1.5;
static const double relay_waste = 4; /* three trips, with the pages and the sectors at the ends of each piece */

static bool is_division(ir_op op)
{
    return op == IR_DIV || op == IR_NEAR_QUOTIENT;
}

static double iterations_of(const ir_proc *ir, const plan_node *loop)
{
    const ir_value *value = ir_get(ir, loop->value);
    const ir_value *start = ir_get(ir, value->operands[IR_START]), *end = ir_get(ir, value->operands[IR_LOOP_END]);
    if (start->op != IR_CONST || end->op != IR_CONST || ir_get(ir, value->operands[IR_LOOP_EXIT])->op != IR_CONST)
        return ASSUMED_ITERATIONS;
    return fmax(1, (end->number - start->number) / value->index);
}

static void count_access(const plan_kernel *kernel, const plan_node *node, step_work *work, bool *is_counted)
{
    const plan_place *place = &kernel->places.items[node->place];
    const int bytes = plan_uniform_bytes(kernel->ir->options, place->type);
    if (place->kind != PLACE_ARGUMENT) {
        work->buffer_accesses += place->kind != PLACE_COLUMN;
        work->buffer_bytes += place->kind == PLACE_LEVELS ? bytes : 0;
        return;
    }
    *(node->kind == NODE_STORE ? &work->field_stores : &work->field_loads) += 1;
    /* A field's other levels come from the cache, and in a tile so does what was read since the last barrier. */
    const bool is_new = !node->partner && (node->kind == NODE_STORE || !is_counted[node->place]);
    is_counted[node->place] |= node->kind != NODE_STORE;
    work->field_bytes += is_new && !kernel->ir->arguments.items[place->argument].is_profile ? bytes : 0;
}

static bool has_branch(const plan_block *block)
{
    VEC_EACH (statement, block)
        if (statement->body.count > 0)
            return true;
    return false;
}

/* Other look-ups cost about the same under every schedule. */
static void count_row_lookup(const plan_body *body, const plan_node *node, double times, step_work *work)
{
    const plan_node *last = &body->nodes.items[VEC_LAST(&node->operands)];
    if (node->op != IR_TABLE || node->is_uniform || !ir_has_levels(node->location) || ir_has_levels(last->location))
        return;
    work->row_lookups += times;
    work->lookup_waits += node->partner ? 0 : times / (node->loop ? LOADS_AT_FIRST_USE / 2 : LOADS_AT_FIRST_USE);
}

static step_work measure_step(arena *scratch, const plan_kernel *kernel, const plan_body *body, bool *is_counted)
{
    const bool is_spectral = choose_has_loop(kernel->ir, IR_SPECTRAL_LOOP);
    step_work work = {.diverges = has_branch(&body->block)};
    double *depths = ARENA_ARRAY(scratch, double, body->nodes.count);
    for (int i = 1; i < body->nodes.count; i++) {
        const plan_node *node = &body->nodes.items[i];
        double times = 1;
        for (int loop = node->loop; loop; loop = body->nodes.items[loop].loop)
            times *= iterations_of(kernel->ir, &body->nodes.items[loop]);
        const bool computes = node->kind == NODE_OPERATION || node->kind == NODE_LOOKUP;
        /* The table's costs are those of a library's functions, and the runtime's own take about half. */
        const double cost = !computes ? 0 : ir_op_cost(node->op) / (ir_op_has(node->op, IR_IS_OWN_ON_GPU) ? 2.0 : 1);
        const bool is_move = node->op == IR_SELECT || node->op == IR_NEG || node->op == IR_ABS ||
                             node->op == IR_SCALE ||
                             (computes && body->nodes.items[node->operands.items[0]].type != IR_REAL);
        *(is_move ? &work.moves : &work.arithmetic) +=
            times * (cost - (computes && is_division(node->op) ? SCALING_PRODUCTS : 0));
        work.divisions += computes && is_division(node->op) ? times : 0;
        VEC_EACH (operand, &node->operands)
            depths[i] = fmax(depths[i], depths[*operand]);
        depths[i] += cost * times;
        work.chain = fmax(work.chain, depths[i]);
        if (node->place && ir_has_levels(node->location))
            count_access(kernel, node, &work, is_counted);
        if (node->kind == NODE_LOOKUP && is_spectral)
            count_row_lookup(body, node, times, &work);
    }
    return work;
}

step_work *cost_measure_steps(arena *memory, const plan_kernel *kernel)
{
    arena scratch = {0};
    step_work *work = ARENA_ARRAY(memory, step_work, kernel->steps.count);
    bool *is_counted = ARENA_ARRAY(&scratch, bool, kernel->places.count);
    for (int i = 0; i < kernel->steps.count; i++) {
        if (kernel->schedule != PLAN_TILE || !plan_step_has_body(&kernel->steps.items[i]))
            is_counted = ARENA_ARRAY(&scratch, bool, kernel->places.count);
        work[i] = measure_step(&scratch, kernel, &kernel->steps.items[i].body, is_counted);
    }
    arena_free(&scratch);
    return work;
}

/* One kernel on one grid. */
typedef struct {
    const plan_kernel *kernel;
    const plan_device *device;
    fuse_kernel launch;
    fuse_layout layout;
    int levels;
} trial;

/* The cycles that one block takes of the memory and of the pipes, and that it lasts if it has them to itself. */
typedef struct {
    double memory, pipes, alone;
} block_time;

static bool is_cut(const trial *run)
{
    return run->kernel->schedule == PLAN_CHUNK && !run->layout.uses_tall_variant;
}

static double resident_blocks(const trial *run)
{
    enum { MOST_BLOCKS = 32, RESERVED_BYTES = 1024, REGISTER_FILE = 65536, REGISTER_UNIT = 8 };
    const fuse_device_limits *limits = &run->device->limits;
    const int bound = run->layout.uses_tall_variant ? run->launch.max_threads_tall : run->launch.max_threads;
    const int by_estimate =
        REGISTER_FILE / ((run->kernel->registers + REGISTER_UNIT - 1) / REGISTER_UNIT * REGISTER_UNIT) / 128 * 128;
    const bool is_estimated = !run->layout.uses_tall_variant || run->kernel->schedule == PLAN_MARCH;
    const int threads = min_int(limits->threads_per_multiprocessor, max_int(bound, is_estimated ? by_estimate : 0));
    const int blocks = min_int(threads / max_int(run->layout.threads, WARP),
                               limits->shared_per_multiprocessor / (run->layout.shared_bytes + RESERVED_BYTES));
    return fmin(max_int(1, min_int(blocks, MOST_BLOCKS)), ceil((double)run->layout.blocks / limits->multiprocessors));
}

/* The bytes that the memory is busy for, over those that a step uses. */
static double waste_of(const trial *run, const plan_step *step)
{
    const bool has_level_lanes =
        step->kind != STEP_MARCH ? run->launch.has_level_lanes : is_cut(run) && run->launch.has_level_lanes;
    const int bytes = run->launch.real_bytes;
    if (run->kernel->schedule == PLAN_POINTWISE || (run->launch.is_level_fastest && has_level_lanes))
        return 1;
    /* The rest of a sector is for the next block, which runs at the same time and finds it in the cache. */
    if (!run->launch.is_level_fastest)
        return 1 + page_cost * SECTOR_BYTES / fmax(bytes * run->layout.shape.tile_columns, SECTOR_BYTES);
    const double piece = bytes * max_int(step->batch, 1);
    const double direct = (fmax(piece, SECTOR_BYTES) + SECTOR_BYTES * (page_cost + 1)) / piece;
    if (!step->relay_slots)
        return direct;
    /* Each thread has a line of each field in use. The relay gains nothing on those that the caches would keep. */
    const double lines = resident_blocks(run) * run->layout.threads * step->relay_slots;
    return relay_waste + direct * pow(fmin(1, CACHE_BYTES / (lines * LINE_BYTES)), 2);
}

/* The first-level cache takes a cycle for each line that a warp's access touches. */
static double lines_per_access(const trial *run, const plan_step *step)
{
    const double dense = WARP * run->launch.real_bytes / (double)LINE_BYTES + 1;
    if (run->kernel->schedule == PLAN_POINTWISE)
        return dense;
    if (!run->launch.is_level_fastest)
        return fmax(dense, (double)WARP / run->layout.shape.tile_columns);
    if (step->is_side_by_side && step->kind == STEP_PARALLEL && run->kernel->choice.lanes == PLAN_LEVEL_LANES)
        return fmax(dense, 2.0 * WARP / run->layout.shape.rows);
    if (step->is_side_by_side)
        return WARP;
    if (is_cut(run)) /* its lanes are a chunk apart */
        return dense * run->kernel->choice.batch;
    return step->kind != STEP_MARCH && run->launch.has_level_lanes ? dense : WARP;
}

static int passes_in(const trial *run, const plan_step *step)
{
    return step->is_side_by_side ? run->layout.passes : 1;
}

static int jam_of(const trial *run, const plan_step *step)
{
    return step->is_jammed ? min_int(run->kernel->choice.jam, run->layout.passes) : 1;
}

/* The threads of a warp that read neighbouring entries of a table's row. */
static double lanes_in_row(const trial *run, const plan_step *step)
{
    return run->kernel->choice.lanes == PLAN_PASS_LANES ? (double)passes_in(run, step) / jam_of(run, step) : 1;
}

/* How often each thread runs a step's body, and how many warps do. */
static void share_out(const trial *run, const plan_step *step, double *runs, double *warps)
{
    const fuse_shape *shape = &run->layout.shape;
    const int batch = max_int(step->batch, 1), points = run->levels + run->launch.has_faces;
    const bool is_shared_out =
        step->kind == STEP_PARALLEL || step->kind == STEP_PROFILE || run->kernel->schedule != PLAN_TILE;
    *warps =
        is_shared_out ? run->layout.threads / WARP : (shape->tile_columns * passes_in(run, step) + WARP - 1) / WARP;
    if (step->adds_terms) {
        const int sums = shape->tile_columns * (step->kind == STEP_PARALLEL ? points : 1);
        *warps = ceil(fmin(sums, run->layout.threads) / WARP);
        *runs = ceil((double)sums / run->layout.threads) * run->layout.passes;
    } else if (step->kind == STEP_PARALLEL && run->layout.passes) {
        const int across = passes_in(run, step) / jam_of(run, step), rows = shape->rows * run->layout.passes / across;
        *warps = fmin(*warps, ceil((double)shape->tile_columns * across * points / WARP));
        *runs = ceil((double)points / rows / batch) * batch;
    } else if (step->kind == STEP_PARALLEL) {
        const int columns_at_once = max_int(1, run->layout.threads / shape->rows);
        *runs =
            ceil((double)shape->tile_columns / columns_at_once) * ceil((double)points / shape->rows / batch) * batch;
    } else if (step->kind == STEP_MARCH && run->kernel->schedule != PLAN_POINTWISE) {
        /* Of the levels that warm a chunk up, about a third of the work is left. */
        *runs =
            is_cut(run) ? run->kernel->choice.batch + run->kernel->warm_up / 3.0 : ceil((double)points / batch) * batch;
    } else {
        *runs = 1;
    }
}

static double load_wait(const trial *run, const plan_step *step, const step_work *work, double busy)
{
    const bool has_far_buffers = run->layout.global_buffer_bytes > 0 && work->buffer_accesses > 0;
    if (!work->field_loads && !has_far_buffers)
        return work->buffer_accesses > 0 ? (double)SHARED_LATENCY / max_int(step->batch, 1) : 0;
    if (step->batch && run->kernel->schedule == PLAN_MARCH)
        return fmax(0, (double)MEMORY_LATENCY / step->batch - busy);
    if (step->batch)
        return (double)MEMORY_LATENCY / (is_cut(run) ? run->kernel->choice.batch : step->batch);
    const bool is_prefetched = run->kernel->schedule == PLAN_MARCH && run->kernel->choice.prefetch;
    return (is_prefetched ? (CACHE_LATENCY + MEMORY_LATENCY) / 2.0 : MEMORY_LATENCY) *
           ceil((work->field_loads + has_far_buffers) / LOADS_AT_FIRST_USE);
}

static block_time time_step(const trial *run, const plan_step *step, const step_work *work)
{
    const plan_kernel *kernel = run->kernel;
    const bool branches = kernel->choice.division == PLAN_BRANCHING_DIVISION && !kernel->ir->options->is_strict;
    const double arithmetic = work->arithmetic + (branches ? 0 : SCALING_PRODUCTS * work->divisions);
    const double accesses = work->field_loads + work->field_stores + work->buffer_accesses;
    const double spills = step->kind == STEP_MARCH ? 3.0 * kernel->spill_cells : 0;
    const double instructions =
        instructions_per_operation * (work->arithmetic + SCALING_PRODUCTS * work->divisions) + work->moves +
        (step->kind == STEP_PARALLEL ? STEP_INSTRUCTIONS / max_int(step->batch, 1) : 0) +
        ACCESS_INSTRUCTIONS *
            (accesses + 1 + 2 * step->relay_slots + (step->batch ? 0 : kernel->choice.prefetch * work->field_loads)) +
        spills;
    const int lanes = kernel->ir->options->is_f32 ? run->device->f32_lanes : run->device->f64_lanes;
    const double lookups = lines_per_access(run, step) * (work->field_loads + work->field_stores) +
                           2 * work->buffer_accesses + WARP / lanes_in_row(run, step) * work->row_lookups;
    const double pipes = fmax(fmax(arithmetic * WARP / lanes, instructions / SCHEDULERS), lookups);
    /* The levels of a batch overlap, but for branches, and for the half of a sweep's chain that is on its cycle. */
    const double serial = work->diverges || (branches && work->divisions > 0) ? 1 : step->has_sweep ? 0.5 : 0;
    const double chain = work->chain * DEPENDENT_LATENCY * (serial + (1 - serial) / max_int(step->batch, 1));
    const double busy = fmax(chain, instructions * cycles_per_instruction) +
                        (branches ? BRANCH_LATENCY * work->divisions : 0) +
                        (double)BRANCH_LATENCY / max_int(step->batch, 1);

    double runs, warps;
    share_out(run, step, &runs, &warps);
    const double points = kernel->schedule == PLAN_POINTWISE
                              ? run->layout.threads
                              : (double)run->layout.shape.tile_columns * run->levels * passes_in(run, step);
    const double far_bytes = run->layout.global_buffer_bytes ? work->buffer_bytes : 0;
    const double bytes = work->field_bytes * waste_of(run, step) + far_bytes;
    /* A tile's sweep has few warps, which seldom spread evenly over the schedulers. */
    const double wait = kernel->schedule != PLAN_TILE ? 1
                        : step->kind == STEP_MARCH    ? uneven_sweeps
                        : work->diverges              ? 1 + wait_for_slowest_warp * log2(warps)
                                                      : 1;
    return (block_time){bytes * points / run->device->memory_bytes, pipes * runs * warps * wait,
                        (busy + load_wait(run, step, work, busy) + MEMORY_LATENCY * work->lookup_waits) * runs};
}

static bool has_long_array(const ir_proc *ir)
{
    VEC_EACH (value, &ir->values)
        if (value->op == IR_ARRAY)
            return true;
    return false;
}

/* Of a counted loop. All long ones count alike, so that the code does not change with the length of an array. */
static double passes_of(const ir_proc *ir, ir_id loop)
{
    enum { LONG_LOOP = 32 };
    const ir_id *bounds = ir_get(ir, loop)->operands;
    const ir_value *start = ir_get(ir, bounds[IR_START]), *end = ir_get(ir, bounds[IR_LOOP_END]);
    if (start->op == IR_CONST && end->op == IR_CONST)
        return fmin(LONG_LOOP, fmax(1, fabs(end->number - start->number)));
    return has_long_array(ir) || ir_get(ir, loop)->part == IR_SPECTRAL_LOOP ? LONG_LOOP : ASSUMED_ITERATIONS;
}

static block_time time_block(const trial *run, const step_work *work)
{
    const bool mixes_columns = run->layout.shape.tile_columns > 1;
    const double iterations = ASSUMED_ITERATIONS * (mixes_columns ? sub_step_spread : 1);
    block_time total = {.alone = MEMORY_LATENCY};
    double times = 1;
    VEC_EACH (step, &run->kernel->steps) {
        double passes = step->loop ? passes_of(run->kernel->ir, step->loop) : iterations;
        if (plan_step_shares_out_passes(run->kernel, step))
            passes = ceil(passes / run->layout.passes);
        times *= step->kind == STEP_LOOP ? passes : step->kind == STEP_END_LOOP ? 1 / passes : 1;
        const block_time own = plan_step_has_body(step) ? time_step(run, step, &work[step - run->kernel->steps.items])
                                                        : (block_time){.alone = BARRIER_LATENCY};
        total = (block_time){total.memory + times * own.memory, total.pipes + times * own.pipes,
                             total.alone + times * own.alone};
    }
    return total;
}

/* The time from one customer's finishing to the next's, with so many in the network. Blocks are all alike, so of the
 * one that a station is serving, half is left on average. */
static double interval_of(block_time each, int customers)
{
    double at_memory = 0, at_pipes = 0, interval = INFINITY;
    for (int count = 1; count <= customers; count++) {
        const double memory = each.memory * (1 + at_memory - each.memory / interval / 2);
        const double pipes = each.pipes * (1 + at_pipes - each.pipes / interval / 2);
        interval = fmax((each.alone + memory + pipes) / count, fmax(each.memory, each.pipes));
        at_memory = memory / interval;
        at_pipes = pipes / interval;
    }
    return interval;
}

static double cycles_per_point(trial *run, const step_work *work, int columns_each, int levels)
{
    const fuse_grid grid = {.columns = (int64_t)columns_each * run->device->limits.multiprocessors, .levels = levels};
    run->levels = levels;
    if (!fuse_choose_layout(&run->launch, &grid, &run->device->limits, &run->layout))
        return INFINITY;
    const block_time block = time_block(run, work);
    const double blocks = (double)run->layout.blocks / run->device->limits.multiprocessors;
    /* Without barriers, each warp goes its own way. */
    const int parts = run->kernel->schedule == PLAN_TILE || is_cut(run) ? 1 : run->layout.threads / WARP;
    const block_time part = {block.memory / parts, block.pipes / parts, block.alone};
    /* The last blocks leave a multiprocessor half empty, on average. */
    const double tail = blocks > resident_blocks(run) ? block.alone / 2 : 0;
    return (blocks * parts * interval_of(part, parts * (int)resident_blocks(run)) + tail) / columns_each / levels;
}

/* Each of the proc's own long arrays counts as if it had the typical length, so that the choice does not change with
 * the real one. */
static fuse_kernel describe_typical_launch(const plan_kernel *kernel)
{
    enum { TYPICAL_COMPONENTS = 100 };
    fuse_kernel launch = plan_describe_launch(kernel);
    VEC_EACH (place, &kernel->places)
        if (place->kind == PLACE_LEVELS && place->components)
            launch.level_buffers += TYPICAL_COMPONENTS - plan_array_slots(kernel, place);
    return launch;
}

double cost_estimate(const plan_kernel *kernel, const step_work *work)
{
    /* A climate model's grid, a weather model's, and what strong scaling leaves; columns to a multiprocessor. With
     * long loops in each column, hosts call with fewer. */
    static const struct {
        int columns, columns_if_long, levels;
        double weight;
    } grids[] = {{800, 400, PLAN_TYPICAL_LEVELS, 0.45}, {1200, 100, 137, 0.35}, {100, 8, PLAN_TYPICAL_LEVELS, 0.2}};
    trial run = {kernel, plan_find_device(kernel->ir->options), describe_typical_launch(kernel), .levels = 0};
    const bool is_long = has_long_array(kernel->ir) || choose_has_loop(kernel->ir, IR_SPECTRAL_LOOP);
    double logarithm = 0;
    for (int i = 0; i < COUNT_OF(grids); i++) {
        const int columns = is_long ? grids[i].columns_if_long : grids[i].columns;
        logarithm += grids[i].weight * log(cycles_per_point(&run, work, columns, grids[i].levels));
    }
    return exp(logarithm);
}
