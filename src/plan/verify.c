/* Checks a finished plan against what the optimised proc asks for, without trusting how it was made. */
#include "base/base.h"
#include "plan/data.h"

typedef struct {
    arena scratch;
    const plan_proc *plan;
    map written; /* (argument, component) to how often */
} verifier;

typedef struct {
    int time; /* of its latest write; 0 for none */
    int step;
    int successor; /* a buffer that has since been written in the same slot, or 0 */
} place_state;

static void check_block(const plan_body *body, const plan_block *block, bool *is_ready)
{
    VEC_EACH (statement, block) {
        const plan_node *node = &body->nodes.items[statement->node];
        if (statement->is_branch)
            INVARIANT(is_ready[statement->node]);
        for (int i = 0; i < node->operands.count && !statement->is_branch; i++)
            INVARIANT(is_ready[node->operands.items[i]]);
        check_block(body, &statement->body, is_ready);
        is_ready[statement->node] = true;
        VEC_EACH (phi, &node->phis)
            is_ready[*phi] = true;
    }
}

static void check_order(verifier *verify, const plan_body *body)
{
    bool *is_ready = ARENA_ARRAY(&verify->scratch, bool, body->nodes.count);
    check_block(body, &body->block, is_ready);
    for (int node = 1; node < body->nodes.count; node++)
        INVARIANT(is_ready[node] || !plan_node_is_write(&body->nodes.items[node]));
    VEC_EACH (window, &body->windows)
        INVARIANT(is_ready[body->nodes.items[*window].next]);
}

/* A buffer or a scratch field is read after it is written, and a field before it is overwritten. */
static void check_read(verifier *verify, const plan_kernel *kernel, const plan_node *node, const place_state *states,
                       int step, int time)
{
    const place_state *state = &states[node->place];
    const plan_place *place = &kernel->places.items[node->place];
    const bool is_own_level =
        node->kind == NODE_LOAD &&
        (kernel->schedule == PLAN_TILE ? node->offset == 0 : node->offset * kernel->steps.items[step].direction >= 0);
    if (place->kind == PLACE_ARGUMENT) {
        INVARIANT(!state->time || (state->step == step && is_own_level));
        const bool is_input = verify->plan->ir->arguments.items[place->argument].intent != IR_OUT;
        INVARIANT(is_input || map_find_pair(&verify->written, place->argument, place->component));
    } else {
        INVARIANT(state->time && (state->time < time || (place->is_phi && state->step == step && is_own_level)));
        INVARIANT(!state->successor || (states[state->successor].step == step && is_own_level));
    }
}

static void note_write(verifier *verify, const plan_kernel *kernel, map *tenants, place_state *states, int index)
{
    const plan_place *place = &kernel->places.items[index];
    if (place->components)
        return;
    const int owner = plan_place_owner(kernel, index);
    states[owner] = states[index];
    const int layout = 4 * (int)place->kind + 2 * place->is_wide + place->is_in_record;
    int *tenant = kernel->places.items[owner].kind == PLACE_ARGUMENT
                      ? map_pair_slot(&verify->scratch, tenants, PLACE_ARGUMENT, owner)
                      : map_pair_slot(&verify->scratch, tenants, layout, place->slot);
    if (*tenant && *tenant != index)
        states[*tenant].successor = index;
    *tenant = index;
}

static void check_kernel(verifier *verify, const plan_kernel *kernel)
{
    place_state *states = ARENA_ARRAY(&verify->scratch, place_state, kernel->places.count);
    map tenants = {0}; /* the buffer that was last written in each slot */
    int time = 1;
    for (int i = 0; i < kernel->steps.count; i++) {
        const plan_step *step = &kernel->steps.items[i];
        VEC_EACH (node, &step->body.nodes)
            if (node->kind == NODE_STORE) {
                states[node->place] = (place_state){time, i, 0};
                note_write(verify, kernel, &tenants, states, node->place);
            }
        VEC_EACH (node, &step->body.nodes)
            if ((node->kind == NODE_LOAD || node->kind == NODE_GATHER) && !plan_node_address(node))
                check_read(verify, kernel, node, states, i, time);
        check_order(verify, &step->body);
        time += kernel->schedule != PLAN_TILE || !plan_step_has_body(step);
    }
    VEC_EACH (place, &kernel->places)
        if (place->kind == PLACE_ARGUMENT && place->is_written)
            ++*map_pair_slot(&verify->scratch, &verify->written, place->argument, place->component);
    INVARIANT(verify->plan->target == PLAN_CPU || kernel->param_bytes <= kernel->ir->options->param_limit);
}

/* What a value was before the loops that hand it on unchanged. */
static ir_id before_idle_loops(const ir_proc *ir, ir_id state)
{
    while (ir_get(ir, state)->op == IR_RESULT) {
        const ir_id phi = ir_get(ir, state)->operands[0];
        const ir_id *operands = ir_get(ir, phi)->operands;
        if (before_idle_loops(ir, operands[IR_NEXT]) != phi)
            break;
        state = operands[IR_START];
    }
    return state;
}

void plan_verify(const plan_proc *plan)
{
    verifier verify = {.plan = plan};
    check_order(&verify, &plan->host);
    VEC_EACH (kernel, &plan->kernels)
        check_kernel(&verify, kernel);
    VEC_EACH (store, &plan->ir->stores) {
        const int *writes = map_find_pair(&verify.written, store->argument, store->component);
        const bool is_unchanged_array = ir_get(plan->ir, before_idle_loops(plan->ir, store->value))->op == IR_ARRAY;
        INVARIANT(is_unchanged_array ? !writes : writes && *writes == 1);
    }
    arena_free(&verify.scratch);
}
