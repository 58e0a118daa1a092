/* Gives a GPU kernel its batches and spills, estimates its registers from its live values, and sets its launch bounds.
 * docs/plans.md gives the estimate's error against ptxas. */
#include "plan/body/body.h"
#include "plan/kernel/kernel.h"
#include "plan/plan.h"

enum {
    REGISTER_FILE = 65536,
    REGISTER_UNIT = 8,   /* a thread's registers come in eights */
    THREAD_UNIT = 128,   /* and each quarter of a multiprocessor holds whole warps */
    MOST_THREADS = 1024, /* that every device can hold on a multiprocessor */

    BASE_REGISTERS = 14,
    MARCH_REGISTERS = 12, /* for indices */
    TILE_REGISTERS = 8,
    AHEAD_REGISTERS = 8, /* for the addresses of a march's next batch */
    RELAY_REGISTERS = 2,
    UNSHARED_TILE_REGISTERS = 16, /* more, beside the addresses of its buffers */
    DIVISION_WORDS = 3,           /* for the temporaries of a quotient, in reals */
    CALL_WORDS = 7,               /* for the temporaries of a maths function, in reals */
    POW_WORDS = 11,               /* which is a real call */
    MOST_BUFFER_ADDRESSES = 32,
    ADDRESS_WORDS = 2,
    OVERLAP_WORDS = 4, /* for each further level of a batch, whose work ptxas interleaves; in reals */

    BOUND_MARGIN_DIVISOR = 16,
    RELAY_CALL_MARGIN = 8, /* its copies are real calls, across which ptxas packs registers less well */
    SPILL_MARGIN_DIVISOR = 8,

    /* A batch is unrolled. These keep its code within the instruction cache, and its loads within the registers. */
    MOST_COST_OF_BATCH = 300,
    MOST_WORDS_OF_BATCH = 64,
};

static int real_words(const plan_kernel *kernel)
{
    return config_real_bytes(kernel->ir->options) / 4;
}

int plan_register_overhead(const plan_kernel *kernel)
{
    static const int index_registers[] = {
        [PLAN_TILE] = TILE_REGISTERS, [PLAN_MARCH] = MARCH_REGISTERS, [PLAN_CHUNK] = MARCH_REGISTERS};
    int dearest = 0;
    VEC_EACH (value, &kernel->ir->values)
        if (ir_is_pointwise(value->op))
            dearest = max_int(dearest, ir_op_cost(value->op));
    const int call_words = dearest >= ir_op_cost(IR_POW)          ? POW_WORDS
                           : dearest >= ir_op_cost(IR_SQRT)       ? CALL_WORDS
                           : dearest >= ir_op_cost(IR_RECIPROCAL) ? DIVISION_WORDS
                                                                  : 0;
    return BASE_REGISTERS + index_registers[kernel->schedule] + call_words * real_words(kernel);
}

static int loaded_words(const plan_kernel *kernel, const plan_step *step)
{
    int loads = 0;
    VEC_EACH (node, &step->body.nodes)
        loads += node->kind == NODE_LOAD && ir_has_levels(node->location);
    return loads * real_words(kernel);
}

/* Where passes run side by side, a thread has few points of a column, and a batch beyond them would be idle work. The
 * whole block waits for a sweep, which has the registers of a parallel step to itself. */
static int wanted_batch(const plan_kernel *kernel, const plan_step *step)
{
    const plan_choice *choice = &kernel->choice;
    if (!plan_has_passes_in_threads(kernel))
        return choice->batch;
    if (step->kind == STEP_MARCH)
        return 2 * choice->batch;
    const int seats = choice->columns * (step->is_side_by_side ? choice->passes : 1);
    const int rows = max_int(1, choice->threads * (step->is_jammed ? choice->jam : 1) / max_int(1, seats));
    return min_int(choice->batch, (PLAN_TYPICAL_LEVELS + rows) / rows);
}

/* A chunk is one batch. Elsewhere, each step takes as much of the choice's as suits its size. */
static int batch_of(const plan_kernel *kernel, const plan_step *step)
{
    const int words = loaded_words(kernel, step);
    if (kernel->schedule == PLAN_CHUNK)
        return step->kind == STEP_MARCH ? kernel->choice.batch + kernel->warm_up : 0;
    if (kernel->schedule == PLAN_POINTWISE || step->adds_terms ||
        (step->kind != STEP_MARCH && step->kind != STEP_PARALLEL) || !words)
        return 0;
    const int most =
        min_int(max_int(1, MOST_COST_OF_BATCH / max_int(1, plan_step_cost(step))), MOST_WORDS_OF_BATCH / words);
    const int batch = min_int(wanted_batch(kernel, step), most);
    return batch == 1 && kernel->schedule == PLAN_TILE ? 0 : batch;
}

/* A march holds the batch that it works on, and the next. A chunk's halo is in its windows. */
static int batch_words(const plan_kernel *kernel, const plan_step *step)
{
    if (!step->batch)
        return 0;
    const int batch = step->batch - kernel->warm_up,
              levels = kernel->schedule == PLAN_MARCH ? 2 * batch - 1 : batch - 1;
    const int overlap = min_int(batch - 1, 3) * OVERLAP_WORDS * real_words(kernel);
    if (kernel->schedule == PLAN_TILE)
        return levels * loaded_words(kernel, step) + overlap / 4;
    return levels * loaded_words(kernel, step) + overlap + (kernel->schedule == PLAN_MARCH ? AHEAD_REGISTERS : 0);
}

/* A load from a table's row holds its address until the value takes its place, and a float is narrower than that.
 * For Hopper, ptxas keeps more of them in flight. */
static int row_address_words(const plan_kernel *kernel, const plan_step *step)
{
    enum { MOST_IN_FLIGHT = 16, HOPPER = 90 };
    const int more = kernel->ir->options->arch >= HOPPER ? ADDRESS_WORDS : 0;
    int loads = 0;
    VEC_EACH (node, &step->body.nodes)
        loads += step->is_side_by_side && node->kind == NODE_LOOKUP && !node->is_uniform;
    return min_int(loads, MOST_IN_FLIGHT) * (ADDRESS_WORDS - real_words(kernel) + more);
}

/* What each of so many threads on a multiprocessor can have. */
static int registers_within(int threads)
{
    return min_int(PLAN_MOST_REGISTERS, REGISTER_FILE / threads / REGISTER_UNIT * REGISTER_UNIT);
}

/* How many threads fit on a multiprocessor. */
static int resident_threads(int registers)
{
    int threads = MOST_THREADS;
    while (threads > 2 * THREAD_UNIT && registers_within(threads) < registers)
        threads -= THREAD_UNIT;
    return threads;
}

/* The fewest threads that, as a launch bound, hold ptxas to so many registers. */
static int threads_to_enforce(int registers)
{
    int threads = resident_threads(registers);
    while (threads < MOST_THREADS && registers_within(threads) > registers)
        threads += THREAD_UNIT;
    return threads;
}

int plan_next_register_step(int registers)
{
    const int threads = threads_to_enforce(registers) + THREAD_UNIT;
    return threads <= MOST_THREADS ? registers_within(threads) : 0;
}

/* One address serves all the members of a record, or all the components of an array. */
static int count_level_addresses(const plan_kernel *kernel)
{
    int count = kernel->slot_counts[PLACE_LEVELS] + kernel->wide_slot_counts[PLACE_LEVELS];
    if (kernel->record_bytes)
        count -= kernel->record_bytes / config_real_bytes(kernel->ir->options) - 1;
    VEC_EACH (place, &kernel->places)
        if (place->kind == PLACE_LEVELS && place->components)
            count -= plan_array_slots(kernel, place) - 1;
    return count;
}

/* A march keeps its column's values in registers throughout, and a tile the addresses of some buffers. */
static int fixed_registers(const plan_kernel *kernel)
{
    return plan_register_overhead(kernel) + (kernel->schedule == PLAN_TILE
                                                 ? min_int(count_level_addresses(kernel), MOST_BUFFER_ADDRESSES) / 2
                                                 : kernel->slot_counts[PLACE_COLUMN] * real_words(kernel));
}

/* Returns the most words that are then live. Each thread's cells are an odd pitch apart, and so in different banks. */
static int spill(plan_kernel *kernel, plan_step *step, int words)
{
    enum { MOST_CELLS = 127 };
    const int cells = plan_spill_values(&step->body, real_words(kernel), words, MOST_CELLS);
    kernel->spill_cells = cells ? max_int(kernel->spill_cells, cells | 1) : kernel->spill_cells;
    return plan_count_live_words(&step->body, real_words(kernel));
}

static void estimate_registers(plan_kernel *kernel)
{
    const int goal = kernel->choice.registers, fixed = fixed_registers(kernel);
    const bool may_spill = goal != PLAN_OPEN && kernel->schedule == PLAN_MARCH && !kernel->ir->options->no_shared;
    int most_words = 0;
    VEC_EACH (step, &kernel->steps) {
        for (int i = 0; kernel->spill_cells && i < step->body.nodes.count; i++)
            step->body.nodes.items[i].spill_cell = 0;
    }
    kernel->spill_cells = 0;
    VEC_EACH (step, &kernel->steps) {
        int words = step->live_words;
        const int others = fixed + batch_words(kernel, step) + row_address_words(kernel, step) +
                           (step->relay_slots ? RELAY_REGISTERS : 0);
        /* It aims well within the goal, since ptxas's own spills would undo the gain. */
        if (may_spill && step->kind == STEP_MARCH && others + words > goal)
            words = spill(kernel, step, goal - goal / SPILL_MARGIN_DIVISOR - others);
        most_words = max_int(most_words, others + words);
    }
    kernel->registers = max_int(most_words, fixed);
}

/* Leaves ptxas a margin over the estimate, within the budget. */
static int threads_to_promise(const plan_kernel *kernel, int registers)
{
    const int budget = plan_register_budget(kernel->ir->options);
    const int threads =
        resident_threads(registers + registers / BOUND_MARGIN_DIVISOR + (kernel->relay_slots ? RELAY_CALL_MARGIN : 0));
    return registers <= budget ? max_int(threads, threads_to_enforce(budget)) : threads;
}

void plan_configure_kernel(plan_kernel *kernel, plan_choice choice)
{
    kernel->choice = choice;
    kernel->schedule = (plan_schedule)choice.schedule;
    kernel->warm_up = kernel->schedule == PLAN_CHUNK ? plan_count_warm_up(&VEC_LAST(&kernel->steps)) : 0;
    VEC_EACH (step, &kernel->steps)
        step->batch = batch_of(kernel, step);
    plan_assign_relay(kernel);
    estimate_registers(kernel);

    const bool is_open = choice.registers == PLAN_OPEN;
    kernel->max_threads =
        is_open ? threads_to_promise(kernel, kernel->registers) : threads_to_enforce(choice.registers);
    kernel->choice.registers = registers_within(kernel->max_threads);
    kernel->choice.threads = min_int(choice.threads, kernel->max_threads);
    /* The variants for tall columns need more: one has 64-bit addresses for its buffers, and the other is a loop. */
    const int buffers =
        count_level_addresses(kernel) + kernel->slot_counts[PLACE_COLUMN] + kernel->wide_slot_counts[PLACE_COLUMN];
    const int more = UNSHARED_TILE_REGISTERS + ADDRESS_WORDS * buffers;
    const bool needs_more = kernel->schedule == PLAN_TILE || kernel->schedule == PLAN_CHUNK;
    kernel->max_threads_fallback =
        min_int(kernel->max_threads, needs_more ? threads_to_promise(kernel, kernel->registers + more) : MOST_THREADS);
}
