#include "derive/checkpoints.h"

#include <math.h>

#include "derive/loops.h"

static ir_id integer(ir_proc *proc, int number)
{
    return ir_const(proc, IR_INT, number);
}

static ir_id plus(ir_proc *proc, ir_id x, int amount)
{
    return ir_binary(proc, amount < 0 ? IR_SUB : IR_ADD, x, integer(proc, amount < 0 ? -amount : amount));
}

static ir_id named(ir_proc *proc, ir_id id, const char *name)
{
    ir_offer_name(proc, id, name);
    return id;
}

static ir_id add_entry(ir_proc *proc, ir_id loop, ir_id start, ir_location location, const char *name)
{
    return named(proc, loops_add_phi(proc, loop, start, location), name);
}

static double most_passes(const ir_proc *proc, const ir_value *loop)
{
    const ir_value *start = ir_get(proc, loop->operands[IR_START]), *end = ir_get(proc, loop->operands[IR_LOOP_END]);
    return start->op == IR_CONST && end->op == IR_CONST ? ceil((end->number - start->number) / loop->index) : INFINITY;
}

int checkpoints_depth(const ir_proc *proc, ir_id loop, int most)
{
    return (int)fmin(most, fmax(1, most_passes(proc, ir_get(proc, loop)) - 1));
}

checkpoint_record checkpoints_record(ir_proc *proc, ir_id loop, const int_vec *phis, int most, arena *memory)
{
    checkpoint_record record = {.depth = checkpoints_depth(proc, loop, most),
                                .holds_all = most_passes(proc, ir_get(proc, loop)) - 1 <= most};
    const ir_id passes = add_entry(proc, loop, integer(proc, 0), IR_COLUMN, "passes");
    ir_close(proc, passes, plus(proc, passes, 1));
    VEC_EACH (id, phis) {
        const ir_value phi = *ir_get(proc, *id);
        const char *name = phi.name ? arena_printf(proc->memory, "%s_saved", phi.name) : NULL;
        const checkpoint_stack stack = {phi.operands[IR_START], phi.location, ARENA_ARRAY(memory, ir_id, record.depth)};
        for (int i = 0; i < record.depth; i++) {
            stack.entries[i] = add_entry(proc, loop, stack.start, stack.location, name);
            ir_close(proc, stack.entries[i], i ? stack.entries[i - 1] : *id);
        }
        VEC_PUSH(memory, &record.stacks, stack);
    }
    record.passes = named(proc, ir_unary(proc, IR_RESULT, passes), "passes");
    VEC_EACH (stack, &record.stacks)
        for (int i = 0; i < record.depth; i++) {
            const char *name = ir_get(proc, stack->entries[i])->name;
            stack->entries[i] = named(proc, ir_unary(proc, IR_RESULT, stack->entries[i]), name);
        }
    return record;
}

checkpoint_record checkpoints_forget(const checkpoint_record *record, ir_id passes, arena *memory)
{
    checkpoint_record empty = {.depth = record->depth, .is_forgotten = true, .passes = passes};
    VEC_EACH (stack, &record->stacks)
        VEC_PUSH(memory, &empty.stacks, (checkpoint_stack){stack->start, stack->location, NULL});
    return empty;
}

static checkpoint_stack open_stack(const checkpoint_replay *replay, const checkpoint_stack *left, arena *memory)
{
    const checkpoint_stack stack = {left->start, left->location, ARENA_ARRAY(memory, ir_id, replay->depth)};
    for (int i = 0; i < replay->depth; i++) {
        const ir_id start = left->entries ? left->entries[i] : left->start;
        stack.entries[i] =
            add_entry(replay->proc, replay->loop, start, left->location, ir_get(replay->proc, start)->name);
    }
    return stack;
}

static void open_schedule(checkpoint_replay *replay, ir_id kept, arena *memory)
{
    ir_proc *proc = replay->proc;
    const ir_id zero = integer(proc, 0), depth = integer(proc, replay->depth);
    const checkpoint_stack left = {zero, IR_COLUMN, ARENA_ARRAY(memory, ir_id, replay->depth)};
    for (int i = 0; i < replay->depth; i++)
        left.entries[i] = named(proc, ir_binary(proc, IR_MAX, plus(proc, kept, -i), zero), "saved_pass");
    replay->positions = open_stack(replay, &left, memory);
    replay->position = replay->positions.entries[0];
    replay->reverses = named(proc, ir_binary(proc, IR_EQ, replay->position, replay->due), "reverses");
    const ir_id free_entries = ir_binary(proc, IR_SUB, depth, ir_binary(proc, IR_MIN, kept, depth));
    replay->free_entries = add_entry(proc, replay->loop, free_entries, IR_COLUMN, "free_checkpoints");
    replay->steps_left = add_entry(proc, replay->loop, zero, IR_COLUMN, "steps_to_checkpoint");
}

checkpoint_replay checkpoints_open_replay(ir_proc *proc, const checkpoint_record *record, ir_id is_needed,
                                          arena *memory)
{
    const ir_id zero = integer(proc, 0), last = plus(proc, record->passes, -1);
    const ir_id runs = ir_binary(proc, IR_AND, is_needed, ir_binary(proc, IR_GT, record->passes, zero));
    checkpoint_replay replay = {.proc = proc, .depth = record->depth};
    replay.loop = loops_open(proc, zero, ir_ternary(proc, IR_SELECT, runs, integer(proc, INT32_MAX), zero), IR_COLUMN);
    replay.position = replay.due = add_entry(proc, replay.loop, last, IR_COLUMN, "pass_due");
    replay.reverses = ir_const(proc, IR_BOOL, true);
    if (!record->holds_all)
        open_schedule(&replay, record->is_forgotten ? zero : last, memory);
    VEC_EACH (stack, &record->stacks)
        VEC_PUSH(memory, &replay.stacks, open_stack(&replay, stack, memory));
    return replay;
}

/* How far to advance before the next checkpoint. With c entries, and each pass repeated up to r times, B(c + r, r)
 * states can be reversed. That is counted in reals, since it may overflow, and an inexact count only costs time. */
static ir_id find_stride(const checkpoint_replay *replay, ir_id is_wanted)
{
    ir_proc *proc = replay->proc;
    const ir_id one = integer(proc, 1), furthest = ir_binary(proc, IR_SUB, replay->due, replay->position);
    const ir_id states = ir_unary(proc, IR_TO_REAL, plus(proc, furthest, 1));
    const ir_id has_room = ir_binary(proc, IR_GT, replay->free_entries, one);
    const ir_id searches = ir_binary(proc, IR_AND, is_wanted, has_room);
    const ir_id loop =
        loops_open(proc, one, ir_ternary(proc, IR_SELECT, searches, integer(proc, INT32_MAX), one), IR_COLUMN);
    const ir_id repeats = ir_unary(proc, IR_INDEX, loop);
    ir_id reach[3]; /* with r, r - 1 and r - 2 */
    for (int i = 0; i < COUNT_OF(reach); i++)
        reach[i] = add_entry(proc, loop, ir_const(proc, IR_REAL, i == 0), IR_COLUMN, "reach");
    const ir_id factor = ir_unary(proc, IR_TO_REAL, ir_binary(proc, IR_ADD, replay->free_entries, repeats));
    const ir_id product = ir_binary(proc, IR_MUL, reach[0], factor);
    const ir_id next = ir_binary(proc, IR_DIV, product, ir_unary(proc, IR_TO_REAL, repeats));
    for (int i = 0; i < COUNT_OF(reach); i++)
        ir_close(proc, reach[i], i ? reach[i - 1] : next);
    ir_close(proc, loop, ir_binary(proc, IR_GE, next, states));
    for (int i = 0; i < COUNT_OF(reach); i++)
        reach[i] = ir_unary(proc, IR_RESULT, reach[i]);

    const ir_id uncovered = ir_binary(proc, IR_SUB, states, ir_binary(proc, IR_SUB, reach[0], reach[1]));
    const ir_id best = ir_unary(proc, IR_TO_INT, ir_binary(proc, IR_MAX, uncovered, reach[2]));
    const ir_id possible = ir_binary(proc, IR_MIN, ir_binary(proc, IR_MAX, best, one), furthest);
    return ir_ternary(proc, IR_SELECT, has_room, possible, furthest);
}

/* A reversal pops the stack. An advance replaces its top, or pushes where the top is a checkpoint. */
static void close_stack(const checkpoint_replay *replay, const checkpoint_stack *stack, ir_id advanced, ir_id pushes)
{
    ir_proc *proc = replay->proc;
    for (int i = 0; i < replay->depth; i++) {
        const ir_id if_popped = i + 1 < replay->depth ? stack->entries[i + 1] : stack->start;
        const ir_id otherwise =
            i ? ir_ternary(proc, IR_SELECT, pushes, stack->entries[i - 1], stack->entries[i]) : advanced;
        ir_close(proc, stack->entries[i], ir_ternary(proc, IR_SELECT, replay->reverses, if_popped, otherwise));
    }
}

/* Returns whether the top is a checkpoint. */
static ir_id close_schedule(const checkpoint_replay *replay)
{
    ir_proc *proc = replay->proc;
    const ir_id zero = integer(proc, 0), free_entries = replay->free_entries;
    const ir_id pushes = named(proc, ir_binary(proc, IR_EQ, replay->steps_left, zero), "is_checkpoint");
    const ir_id stride = find_stride(replay, ir_binary(proc, IR_AND, pushes, ir_unary(proc, IR_NOT, replay->reverses)));
    const ir_id steps_left = plus(proc, ir_ternary(proc, IR_SELECT, pushes, stride, replay->steps_left), -1);
    ir_close(proc, replay->steps_left, ir_ternary(proc, IR_SELECT, replay->reverses, zero, steps_left));
    const ir_id if_popped = ir_binary(proc, IR_MIN, plus(proc, free_entries, 1), integer(proc, replay->depth));
    const ir_id otherwise = ir_ternary(proc, IR_SELECT, pushes, plus(proc, free_entries, -1), free_entries);
    ir_close(proc, free_entries, ir_ternary(proc, IR_SELECT, replay->reverses, if_popped, otherwise));
    close_stack(replay, &replay->positions, plus(proc, replay->position, 1), pushes);
    return pushes;
}

ir_id checkpoints_close_replay(const checkpoint_replay *replay, const ir_id *advanced)
{
    ir_proc *proc = replay->proc;
    const ir_id pushes = replay->steps_left ? close_schedule(replay) : ir_const(proc, IR_BOOL, false);
    for (int i = 0; i < replay->stacks.count; i++)
        close_stack(replay, &replay->stacks.items[i], advanced[i], pushes);
    ir_close(proc, replay->due,
             ir_ternary(proc, IR_SELECT, replay->reverses, plus(proc, replay->due, -1), replay->due));
    const ir_id is_first = ir_binary(proc, IR_EQ, replay->due, integer(proc, 0));
    ir_close(proc, replay->loop, ir_binary(proc, IR_AND, replay->reverses, is_first));
    return pushes;
}
