/* Turns each loop that holds a vertical primitive into a column loop, and so too one that goes along a long array or a
 * table's rows. With uniform bounds it keeps its counter. Otherwise that, and whether it is still running, become
 * ordinary `column` phis, and every schedule runs it while any of its columns is running. */
#include "ir/ir.h"
#include "opt/passes.h"
#include "opt/rewrite.h"

typedef struct {
    bool *is_vertical;
    const bool *is_uniform;
    ir_id *counters, *running; /* by old loop: its new phis */
} loop_forms;

static ir_id add_phi(ir_proc *proc, ir_id loop, ir_id start, const char *name)
{
    ir_id operands[] = {start, 0, loop};
    const ir_id phi = ir_add(proc, (ir_value){.op = IR_PHI,
                                              .type = ir_get(proc, start)->type,
                                              .location = IR_COLUMN,
                                              .operand_count = COUNT_OF(operands),
                                              .operands = operands});
    if (name)
        ir_offer_name(proc, phi, name);
    return phi;
}

static ir_id is_before(ir_proc *proc, ir_id a, ir_id b, int step)
{
    return ir_binary(proc, step > 0 ? IR_LT : IR_GT, a, b);
}

static ir_id open_loop(rewriter *rewrite, ir_id old, const ir_value *shape)
{
    loop_forms *forms = rewrite->state;
    ir_proc *proc = rewrite->to;
    const ir_id start = shape->operands[IR_START], zero = ir_const(proc, IR_INT, 0);
    const ir_id enters = is_before(proc, start, shape->operands[IR_LOOP_END], shape->index);
    ir_id operands[] = {zero, zero, 0};
    const ir_id loop = ir_add(proc, (ir_value){.op = IR_LOOP,
                                               .type = shape->type,
                                               .location = ir_wider(IR_COLUMN, shape->location),
                                               .index = 1,
                                               .operand_count = COUNT_OF(operands),
                                               .operands = operands});
    ir_get(proc, loop)->part = IR_MASKED_LOOP;
    forms->counters[old] = add_phi(proc, loop, start, NULL);
    forms->running[old] = add_phi(proc, loop, enters, "is_running");
    ir_close(proc, loop, forms->running[old]);
    return loop;
}

static void close_loop(rewriter *rewrite, ir_id old)
{
    const loop_forms *forms = rewrite->state;
    ir_proc *proc = rewrite->to;
    const ir_value *loop = ir_get(rewrite->from, old);
    const ir_id counter = forms->counters[old];
    proc->site = loop->site;
    const ir_id next = ir_binary(proc, IR_ADD, counter, ir_const(proc, IR_INT, loop->index));
    ir_id goes_on = is_before(proc, next, rewrite->copies[loop->operands[IR_LOOP_END]], loop->index);
    if (loop->index != 1 && loop->index != -1) /* a longer step can wrap */
        goes_on = ir_binary(proc, IR_AND, goes_on, is_before(proc, counter, next, loop->index));
    const ir_id stays = ir_unary(proc, IR_NOT, rewrite->copies[loop->operands[IR_LOOP_EXIT]]);
    ir_close(proc, counter, next);
    ir_close(proc, forms->running[old], ir_binary(proc, IR_AND, goes_on, stays));
}

static ir_id convert_value(rewriter *rewrite, ir_id old, const ir_value *shape)
{
    const loop_forms *forms = rewrite->state;
    const ir_value *value = ir_get(rewrite->from, old);
    if (shape->op == IR_LOOP && forms->is_vertical[old] && forms->is_uniform[old]) {
        ir_value counted = *shape;
        counted.part = IR_COUNTED_LOOP;
        return ir_add(rewrite->to, counted);
    }
    if (shape->op == IR_LOOP && forms->is_vertical[old])
        return open_loop(rewrite, old, shape);
    if (shape->op == IR_INDEX)
        return forms->counters[value->operands[0]];
    if (shape->op == IR_RESULT) {
        const ir_id loop = ir_get(rewrite->from, value->operands[0])->operands[IR_PHI_LOOP];
        if (forms->running[loop] && !ir_get(rewrite->to, forms->running[loop])->operands[IR_NEXT])
            close_loop(rewrite, loop);
    }
    return 0;
}

/* At one point, such a loop would stride through memory. On whole columns, each pass reads along a component. */
static void add_loops_along_memory(const rewriter *rewrite, const ir_id *scopes, loop_forms *forms)
{
    const ir_proc *proc = rewrite->from;
    const int *clusters = ir_find_order(proc, rewrite->is_live, scopes, rewrite->scratch).clusters;
    const bool *is_pointwise = ir_find_pointwise_loops(proc, rewrite->is_live, scopes, clusters, rewrite->scratch);
    const int *kinds = opt_classify_loops(proc, rewrite->is_live, scopes, forms->is_uniform, rewrite->scratch);
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        const bool is_read = rewrite->is_live[id] && value->op == IR_READ && ir_has_levels(value->location);
        ir_id loop = is_read ? scopes[id] : kinds[id] == IR_SPECTRAL_LOOP ? id : 0;
        if (!forms->is_uniform[loop] || is_pointwise[loop] || opt_is_in_spectral_loop(scopes, kinds, loop))
            continue;
        for (; loop; loop = scopes[loop])
            forms->is_vertical[loop] = true;
    }
}

ir_proc *opt_lower_column_loops(const ir_proc *proc, arena *memory, arena *scratch)
{
    if (!opt_uses(proc, IR_LOOP))
        return NULL;
    rewriter rewrite = rewrite_begin(proc, memory, scratch);
    const int count = proc->values.count;
    const ir_id *scopes = ir_find_scopes(proc, rewrite.is_live, scratch);
    loop_forms forms = {.is_vertical = ir_find_vertical_loops(proc, rewrite.is_live, scopes, scratch),
                        .is_uniform = ir_find_uniform(proc, scopes, scratch),
                        .counters = ARENA_ARRAY(scratch, ir_id, count),
                        .running = ARENA_ARRAY(scratch, ir_id, count)};
    add_loops_along_memory(&rewrite, scopes, &forms);
    for (ir_id id = 1; id < count; id++)
        if (forms.is_vertical[id]) {
            rewrite_widen(&rewrite, forms.is_vertical);
            return rewrite_run(&rewrite, convert_value, &forms);
        }
    return NULL;
}
