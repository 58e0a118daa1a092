/* Finds the columns and the levels in which a step has nothing to do but to fill in some outputs. Its stores to buffers
 * and its windows may be left out wherever their values are not needed, and then hold arbitrary numbers. */
#include "plan/passes/needs.h"
#include "plan/passes/passes.h"

enum { LEAST_COST_OF_COLUMN_STEP = 20 };

typedef struct {
    lowering *lower;
    const need *needs;
    const bool *fills_in;
    int *ready; /* by place: the first step that may read what was stored in it; 0 if nothing has been */
} limiter;

static int add_node(const limiter *job, plan_body *body, plan_node node)
{
    VEC_PUSH(job->lower->memory, &body->nodes, node);
    return body->nodes.count - 1;
}

/* The select's last operand, as a node that does not wait in a window. */
static int unwindowed(const limiter *job, plan_body *body, int select)
{
    const plan_node user = body->nodes.items[select];
    const int otherwise = user.operands.items[2];
    if (body->nodes.items[otherwise].kind != NODE_WINDOW || user.value == 0 || !job->fills_in[user.value])
        return otherwise;
    plan_node source = body->nodes.items[otherwise];
    while (source.kind == NODE_WINDOW)
        source = body->nodes.items[source.next];
    source.offset = body->nodes.items[otherwise].offset;
    return add_node(job, body, source);
}

static bool is_select(const limiter *job, const plan_node *node)
{
    return node->kind == NODE_OPERATION && ir_get(job->lower->placed->proc, node->value)->op == IR_SELECT;
}

/* Where the store gives more than its fill: a uniform node, or a load of an `in` field or of the stored one. */
static need find_changes(const limiter *job, plan_body *body, int store, plan_fill *fill)
{
    const ir_proc *proc = job->lower->placed->proc;
    const plan_node stored = body->nodes.items[store];
    need changes = {0};
    int at = stored.operands.items[0];
    for (; is_select(job, &body->nodes.items[at]); at = unwindowed(job, body, at)) {
        const plan_node *select = &body->nodes.items[at];
        const need own = need_where(proc, NEED_EVERYWHERE, ir_get(proc, select->value)->operands[0], true);
        const need here = need_shifted(own, select->offset);
        need_join(&changes, &here);
    }
    const plan_node *rest = &body->nodes.items[at];
    const plan_place *source = &job->lower->kernel->places.items[rest->place];
    const bool is_field = rest->kind == NODE_LOAD && rest->op == IR_FIELD && source->kind == PLACE_ARGUMENT;
    *fill = (plan_fill){store, at, is_field && rest->place == stored.place && rest->offset == stored.offset};
    const bool is_given = is_field && proc->arguments.items[source->argument].intent == IR_IN;
    return fill->keeps || is_given || rest->kind == NODE_UNIFORM ? changes : NEED_EVERYWHERE;
}

static need find_step_need(const limiter *job, plan_step *step)
{
    plan_body *body = &step->body;
    need wanted = {0};
    for (int i = 1, count = body->nodes.count; i < count; i++) {
        const plan_node node = body->nodes.items[i];
        const plan_place *place = &job->lower->kernel->places.items[node.place];
        need own = {0};
        plan_fill fill = {0};
        if (node.kind == NODE_WINDOW)
            own = need_shifted(job->needs[body->nodes.items[node.next].value], body->nodes.items[node.next].offset);
        else if (plan_node_is_scatter(&node) ||
                 (node.kind == NODE_STORE && (node.op == IR_FIELD || place->is_mask || place->components)))
            own = NEED_EVERYWHERE;
        else if (node.kind == NODE_STORE && place->kind == PLACE_ARGUMENT)
            own = find_changes(job, body, i, &fill);
        else if (node.kind == NODE_STORE)
            own = need_shifted(job->needs[node.value], node.offset);
        if (fill.store)
            VEC_PUSH(job->lower->memory, &step->fills, fill);
        need_join(&wanted, &own);
    }
    return wanted;
}

/* A node that gives the value before the step begins, or 0. */
static int known_beforehand(const limiter *job, int step_index, ir_id id)
{
    plan_kernel *kernel = job->lower->kernel;
    const ir_value *value = ir_get(kernel->ir, id);
    const int place = job->lower->buffers[id];
    plan_node node = {NODE_LOAD, value->op, value->type, value->location, id, value->site, .place = place};
    if (value->op == IR_PARAM || value->op == IR_CONST)
        node.kind = NODE_UNIFORM;
    else if (!place || kernel->places.items[place].is_phi || !job->ready[place] || job->ready[place] > step_index)
        return 0;
    return add_node(job, &kernel->steps.items[step_index].body, node);
}

static void limit_step(const limiter *job, int index)
{
    plan_step *step = &job->lower->kernel->steps.items[index];
    const int node_count = step->body.nodes.count;
    const need wanted = find_step_need(job, step);
    for (const need_term *term = wanted.terms; term < wanted.terms + wanted.count; term++) {
        const bool is_of_column = term->kind == LIMIT_HOLDS || term->kind == LIMIT_FAILS;
        const bool is_worth_it = is_of_column || ir_get(job->lower->kernel->ir, term->value)->op != IR_CONST;
        const int node =
            is_worth_it && (is_of_column || step->kind != STEP_COLUMN) ? known_beforehand(job, index, term->value) : 0;
        if (node)
            VEC_PUSH(job->lower->memory, &step->limits, (plan_limit){term->kind, node, term->offset});
    }
    if (step->limits.count == 0) {
        step->body.nodes.count = node_count;
        step->fills.count = 0;
    }
    for (int i = 1; i < node_count && step->limits.count > 0; i++)
        if (is_select(job, &step->body.nodes.items[i])) {
            const int otherwise = unwindowed(job, &step->body, i);
            step->body.nodes.items[i].operands.items[2] = otherwise;
        }
}

/* A column can pass over a whole loop whose passes run side by side. */
static void limit_loop(const limiter *job, int index)
{
    plan_step *head = &job->lower->kernel->steps.items[index];
    need wanted = {0};
    for (plan_step *step = head + 1; step->loop != head->loop; step++) {
        const need own = find_step_need(job, step);
        need_join(&wanted, &own);
    }
    for (const need_term *term = wanted.terms; term < wanted.terms + wanted.count; term++) {
        const bool is_of_column = term->kind == LIMIT_HOLDS || term->kind == LIMIT_FAILS;
        const int node = is_of_column ? known_beforehand(job, index, term->value) : 0;
        if (node)
            VEC_PUSH(job->lower->memory, &head->limits, (plan_limit){term->kind, node, 0});
    }
}

static bool may_be_limited(const plan_step *step)
{
    if (step->is_side_by_side || step->adds_terms)
        return false;
    return step->kind == STEP_MARCH || step->kind == STEP_PARALLEL ||
           (step->kind == STEP_COLUMN && plan_step_cost(step) >= LEAST_COST_OF_COLUMN_STEP);
}

void plan_limit_steps(lowering *lower)
{
    const placement *placed = lower->placed;
    const plan_kernel *kernel = lower->kernel;
    bool *fills_in = ARENA_ARRAY(placed->scratch, bool, placed->proc->values.count);
    const limiter job = {lower, needs_find(placed->proc, placed->scopes, fills_in, placed->scratch), fills_in,
                         ARENA_ARRAY(placed->scratch, int, kernel->places.count)};
    for (int i = 0; i < kernel->steps.count; i++) {
        const plan_step *step = &kernel->steps.items[i];
        if (may_be_limited(step))
            limit_step(&job, i);
        else if (step->kind == STEP_LOOP && plan_step_shares_out_passes(kernel, step))
            limit_loop(&job, i);
        int ready = i + 1; /* the threads of a tile see each other's stores after a barrier */
        while (placed->is_tile && ready < kernel->steps.count && plan_step_has_body(&kernel->steps.items[ready]))
            ready++;
        VEC_EACH (node, &step->body.nodes)
            if (node->kind == NODE_STORE)
                job.ready[node->place] = ready;
    }
}
