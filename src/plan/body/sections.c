/* Cuts a long CPU body into sections, each of which runs over a strip of several vectors before the next starts. A
 * chain of logarithms, powers and divisions is far longer than a core can look ahead, so one vector alone leaves it
 * mostly idle; in a short loop it overlaps the vectors. */
#include "plan/body/body.h"

enum {
    MOST_NODES = 3000, /* what passes between sections is on the stack */
    SECTION_CYCLES = 45,
};

/* A branch or a loop of the whole body, and its copy in the newest section. */
typedef struct open_branch {
    struct open_branch *outer;
    const plan_statement *branch; /* null for the body itself */
    int section;                  /* the count of sections when it was last copied */
} open_branch;

typedef struct {
    arena *memory;
    const plan_kernel *kernel;
    plan_body *body;
    int *ready;  /* by node: when its value is ready, by `clock` */
    int started; /* when the newest section began */
    int clock;   /* the latest time of any node, in cycles, if a core could run any number at once */
    int cost;    /* of the newest section */
    bool is_full;
} sectioner;

static plan_block *open_block(sectioner *state, open_branch *within)
{
    if (!within->branch)
        return &VEC_LAST(&state->body->sections).block;
    plan_block *outer = open_block(state, within->outer);
    if (within->section != state->body->sections.count) {
        within->section = state->body->sections.count;
        plan_statement copy = *within->branch;
        copy.body = (plan_block){0};
        copy.part = copy.is_branch ? LOOP_WHOLE : LOOP_MIDDLE;
        VEC_PUSH(state->memory, outer, copy);
    }
    return &VEC_LAST(outer).body;
}

static int latency(const plan_node *node, int cost)
{
    const ir_op op = node->op;
    const bool is_quick = node->type != IR_REAL || op == IR_SELECT || op == IR_MIN || op == IR_MAX || op == IR_ABS;
    return cost == 0 || is_quick ? min_int(cost, 1) : 2 + 2 * cost;
}

/* A section is full when its longest chain, and not the amount of its work, sets its time. Where it can, it ends with a
 * value that the author named. */
static void account_for(sectioner *state, int index)
{
    const plan_node *node = &state->body->nodes.items[index];
    const int cost = node->kind == NODE_OPERATION ? ir_op_cost(node->op) : 0;
    int start = state->started;
    VEC_EACH (operand, &node->operands)
        start = max_int(start, state->ready[*operand]);
    state->ready[index] = start + latency(node, cost);
    state->clock = max_int(state->clock, state->ready[index]);
    state->cost += cost;
    const bool is_good_end = ir_get(state->kernel->ir, node->value)->name || cost > ir_op_cost(IR_SQRT);
    const int chain = state->clock - state->started;
    state->is_full |= chain >= max_int(is_good_end ? SECTION_CYCLES : 2 * SECTION_CYCLES, state->cost);
}

static void begin_section(sectioner *state, int opened_loop)
{
    VEC_PUSH(state->memory, &state->body->sections, (plan_section){.opens = opened_loop});
    state->started = state->clock;
    state->cost = 0;
    state->is_full = false;
}

static void add_block(sectioner *state, const plan_block *block, open_branch *within);

/* The whole strip goes round the loop together. Its lanes carry the conditions around it, so it needs no branch. */
static void add_loop(sectioner *state, const plan_statement *loop, open_branch *within)
{
    plan_block *outside = open_block(state, within);
    VEC_PUSH(state->memory, outside, (plan_statement){.node = loop->node, .part = LOOP_START});
    begin_section(state, loop->node);
    open_branch body = {0}, inside = {&body, loop, 0};
    add_block(state, &loop->body, &inside);
    open_block(state, &inside);
    plan_section *last = &VEC_LAST(&state->body->sections);
    VEC_LAST(&last->block).part = LOOP_END;
    last->closes = loop->node;
    begin_section(state, 0);
}

static void add_block(sectioner *state, const plan_block *block, open_branch *within)
{
    VEC_EACH (statement, block) {
        const plan_node_kind kind = state->body->nodes.items[statement->node].kind;
        if (statement->is_branch) {
            add_block(state, &statement->body, &(open_branch){within, statement, 0});
        } else if (kind == NODE_LOOP) {
            add_loop(state, statement, within);
        } else {
            if (state->is_full && kind != NODE_STORE)
                begin_section(state, 0);
            plan_block *to = open_block(state, within);
            VEC_PUSH(state->memory, to, *statement);
            account_for(state, statement->node);
        }
    }
}

bool plan_suits_sections(const plan_step *step)
{
    return !plan_step_is_light(step) && step->body.nodes.count <= MOST_NODES;
}

void plan_cut_sections(arena *memory, const plan_kernel *kernel, plan_step *step)
{
    if (kernel->has_level_lanes || !plan_suits_sections(step))
        return;
    sectioner state = {memory, kernel, &step->body, .ready = ARENA_ARRAY(memory, int, step->body.nodes.count)};
    begin_section(&state, 0);
    add_block(&state, &step->body.block, &(open_branch){0});
    if (step->body.sections.count == 1)
        step->body.sections.count = 0;
}
