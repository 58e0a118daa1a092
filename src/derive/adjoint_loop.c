/* The adjoint of a loop: a second loop over its passes, in which each phi has an adjoint phi, and each input a phi that
 * adds up its terms. */
#include "derive/activity.h"
#include "derive/adjoint.h"
#include "derive/loops.h"
#include "derive/revisit.h"

/* A term that lasts from step to step: its value, and whether it counts. */
typedef struct {
    ir_id old; /* the phi or the input whose adjoint it is */
    ir_id value, counts;
    ir_location domain;
} lasting_term;

typedef VEC(lasting_term) lasting_term_vec;

typedef struct {
    ir_id phi;
    term given;
    array_term array; /* in its place, for an array */
} result_term;

typedef VEC(result_term) result_term_vec;

typedef struct {
    adjoint_pass *pass;
    ir_id old;
    const result_term_vec *results;
    const mask *outer; /* around all of them */
    revisit steps;
    lasting_term_vec phis, sums;
    map flags; /* by a condition and a domain: what says whether it has held in any pass */
} reversal;

static array_term as_array(const lasting_term *lasting)
{
    return (array_term){lasting->value, lasting->counts, lasting->domain};
}

static lasting_term as_phis(reversal *job, lasting_term start)
{
    ir_proc *proc = job->pass->copy->to;
    start.value = loops_add_phi(proc, job->steps.loop, start.value, start.domain);
    start.counts = loops_add_phi(proc, job->steps.loop, start.counts, start.domain);
    transcript_name_derivative(job->pass->copy, start.old, start.value);
    return start;
}

static result_term result_of(const reversal *job, ir_id phi)
{
    VEC_EACH (result, job->results)
        if (result->phi == phi)
            return *result;
    return (result_term){0};
}

static void add_adjoint_phi(reversal *job, ir_id phi)
{
    adjoint_pass *pass = job->pass;
    const result_term result = result_of(job, phi);
    lasting_term start = {phi, .domain = pass->context.domain};
    start.domain = start.domain ? start.domain : ir_wider(IR_COLUMN, ir_get(pass->copy->from, phi)->location);
    if (adjoint_is_array(pass, phi)) {
        const array_term array = result.array.value ? result.array : adjoint_no_array(pass->copy->to, start.domain);
        start.value = array.value;
        start.counts = array.counts;
    } else {
        start.value = term_within(&pass->masks, result.given, job->outer);
        start.counts = term_counts(&pass->masks, result.given, job->outer);
    }
    VEC_PUSH(pass->copy->scratch, &job->phis, pass->phis[phi].keeps_adjoint ? start : as_phis(job, start));
}

/* Only the phis that the results' derivatives flow through: the others may have another location. */
static void add_adjoint_phis(reversal *job)
{
    adjoint_pass *pass = job->pass;
    const ir_proc *from = pass->copy->from;
    arena scratch = {0};
    map is_reached = {0};
    int_vec pending = {0};
    VEC_EACH (result, job->results)
        VEC_PUSH(&scratch, &pending, result->phi);
    while (pending.count > 0) {
        const ir_id id = VEC_POP(&pending);
        if (!pass->is_active[id] || !adjoint_is_inside(pass, id, job->old) ||
            (*map_pair_slot(&scratch, &is_reached, id, 0))++)
            continue;
        for (int i = 0; i < ir_get(from, id)->operand_count; i++)
            if (activity_flows(from, ir_get(from, id), i))
                VEC_PUSH(&scratch, &pending, ir_get(from, id)->operands[i]);
    }
    VEC_EACH (phi, &pass->loops[job->old]->phis)
        if (map_find_pair(&is_reached, *phi, 0))
            add_adjoint_phi(job, *phi);
    arena_free(&scratch);
}

/* Whether the condition has held in any pass. Where the passes are in no order they count it, since only passes that
 * meet in nothing but sums can run side by side. */
static ir_id add_flag(reversal *job, ir_id holds, ir_location domain)
{
    ir_proc *proc = job->pass->copy->to;
    if (!loops_may_change(proc, job->steps.loop, holds))
        return ir_binary(proc, IR_AND, holds, job->steps.has_passes);
    int *flag = map_pair_slot(job->pass->copy->scratch, &job->flags, holds, (int)domain);
    if (*flag)
        return *flag;
    const bool is_counted = !job->pass->loops[job->old]->is_ordered;
    *flag = loops_add_phi(proc, job->steps.loop, ir_const(proc, is_counted ? IR_REAL : IR_BOOL, 0), domain);
    ir_offer_name(proc, *flag, is_counted ? "uses" : "is_used");
    const ir_id one = ir_const(proc, IR_REAL, 1);
    ir_close(proc, *flag,
             is_counted ? ir_ternary(proc, IR_SELECT, holds, ir_binary(proc, IR_ADD, *flag, one), *flag)
                        : ir_binary(proc, IR_OR, *flag, holds));
    return *flag;
}

static void add_sum(reversal *job, ir_id input, term given)
{
    mask_set *masks = &job->pass->masks;
    ir_proc *proc = masks->proc;
    if (!given.value)
        return;
    const ir_id sum = loops_add_phi(proc, job->steps.loop, ir_const(proc, IR_REAL, 0), given.domain);
    transcript_name_derivative(job->pass->copy, input, sum);
    const ir_id added = linear_sum(proc, sum, term_within(masks, given, NULL));
    const ir_id counts = ir_binary(proc, IR_AND, job->steps.reverses, term_counts(masks, given, NULL));
    ir_close(proc, sum, ir_ternary(proc, IR_SELECT, job->steps.reverses, added, sum));
    VEC_PUSH(masks->memory, &job->sums, (lasting_term){input, sum, add_flag(job, counts, given.domain), given.domain});
}

static void add_sums(reversal *job, ir_id input)
{
    adjoint_pass *pass = job->pass;
    if (!pass->context.domain) {
        add_sum(job, input, adjoint_collect(pass, input));
        return;
    }
    term_vec by_domain[IR_FACE + 1] = {0};
    VEC_EACH (given, &pass->terms[input])
        VEC_PUSH(pass->copy->scratch, &by_domain[given->domain], *given);
    for (int domain = IR_COLUMN; domain <= IR_FACE; domain++)
        add_sum(job, input, term_sum(&pass->masks, &by_domain[domain]));
}

/* An input of the loop, while a pass is transposed. */
typedef struct {
    term_vec earlier;
    array_term start; /* an array's terms so far, to which the passes add in place */
    lasting_term sum;
} open_input;

static open_input open_sum(reversal *job, ir_id input, array_term start)
{
    adjoint_pass *pass = job->pass;
    ir_proc *proc = pass->copy->to;
    open_input open = {pass->terms[input], start, {0}};
    pass->terms[input] = (term_vec){0};
    if (!adjoint_is_array(pass, input) || !pass->is_active[input])
        return open;
    if (!start.value)
        start = adjoint_no_array(proc, ir_wider(IR_COLUMN, ir_get(pass->copy->from, input)->location));
    open.sum = as_phis(job, (lasting_term){input, start.value, start.counts, start.domain});
    if (start.counts == ir_const(proc, IR_INT, 1))
        open.sum.counts = start.counts;
    adjoint_give_array(pass, input, as_array(&open.sum));
    return open;
}

static void close_sum(reversal *job, ir_id input, const open_input *open)
{
    adjoint_pass *pass = job->pass;
    ir_proc *proc = pass->copy->to;
    if (!open->sum.value) {
        add_sums(job, input);
        pass->terms[input] = open->earlier;
        return;
    }
    const array_term next = adjoint_collect_array(pass, input);
    if (next.value == open->sum.value) {
        adjoint_give_array(pass, input, open->start);
        return;
    }
    ir_close(proc, open->sum.value, next.value);
    if (ir_get(proc, open->sum.counts)->op == IR_PHI)
        ir_close(proc, open->sum.counts, next.counts);
    VEC_PUSH(pass->copy->scratch, &job->sums, open->sum);
}

/* A step that only advances must change no adjoint. For an array that is changed in place, `is_due` sees to that. */
static void seed_next(reversal *job, const lasting_term *phi)
{
    adjoint_pass *pass = job->pass;
    ir_proc *proc = pass->copy->to;
    const ir_id next = ir_get(pass->copy->from, phi->old)->operands[IR_NEXT];
    if (!adjoint_is_array(pass, phi->old)) {
        const term later = term_from(&pass->masks, phi->value, phi->counts, NULL, phi->domain);
        adjoint_give(pass, next, term_where(&pass->masks, later, job->steps.takes_pass, true));
        return;
    }
    const ir_id moves = pass->phis[phi->old].is_chained ? ir_const(proc, IR_BOOL, true) : job->steps.reverses;
    array_term later = adjoint_no_array(proc, phi->domain);
    later.value = ir_ternary(proc, IR_SELECT, moves, phi->value, later.value);
    later.counts = ir_ternary(proc, IR_SELECT, moves, phi->counts, later.counts);
    adjoint_give_array(pass, next, later);
}

static void close_adjoint_phi(reversal *job, const lasting_term *phi)
{
    adjoint_pass *pass = job->pass;
    ir_proc *proc = pass->copy->to;
    ir_id moves = ir_binary(proc, IR_AND, job->steps.reverses, job->steps.takes_pass);
    array_term next;
    if (adjoint_is_array(pass, phi->old)) {
        next = adjoint_collect_array(pass, phi->old);
        next = next.value ? next : adjoint_no_array(proc, phi->domain);
        moves = pass->phis[phi->old].is_chained ? ir_const(proc, IR_BOOL, true) : moves;
    } else {
        const term sum = adjoint_collect(pass, phi->old);
        next.value = term_within(&pass->masks, sum, NULL);
        next.counts = term_counts(&pass->masks, sum, NULL);
    }
    if (pass->phis[phi->old].keeps_adjoint)
        return;
    ir_close(proc, phi->value, ir_ternary(proc, IR_SELECT, moves, next.value, phi->value));
    ir_close(proc, phi->counts, ir_ternary(proc, IR_SELECT, moves, next.counts, phi->counts));
}

/* A scatter belongs only to the loops that its operands change in. So this does, although it always holds. */
static ir_id tie_to_loop(const reversal *job)
{
    ir_proc *proc = job->pass->copy->to;
    const ir_id loop = job->steps.loop, end = ir_get(proc, loop)->operands[IR_LOOP_END];
    VEC_EACH (input, &job->pass->loops[job->old]->inputs)
        if (adjoint_is_table_id(job->pass, *input))
            return ir_binary(proc, IR_NE, ir_unary(proc, IR_INDEX, loop), end);
    return ir_const(proc, IR_BOOL, true);
}

/* `starts` holds the terms so far of each input that is an array. */
static void reverse_pass(reversal *job, const array_term *starts)
{
    adjoint_pass *pass = job->pass;
    ir_proc *proc = pass->copy->to;
    const int_vec *inputs = &pass->loops[job->old]->inputs;
    open_input *open = ARENA_ARRAY(pass->copy->scratch, open_input, inputs->count);
    transcript_stand_at(pass->copy, job->old);
    for (int i = 0; i < inputs->count; i++)
        open[i] = open_sum(job, inputs->items[i], starts[i]);
    VEC_EACH (phi, &job->phis)
        seed_next(job, phi);
    const ir_id outer_is_due = pass->is_due;
    const ir_id is_needed = ir_binary(proc, IR_AND, mask_test(&pass->masks, job->outer, NULL), job->steps.reverses);
    pass->is_due = ir_binary(proc, IR_AND, outer_is_due, ir_binary(proc, IR_AND, is_needed, tie_to_loop(job)));
    adjoint_reverse_scope(pass, job->old);
    pass->is_due = outer_is_due;
    transcript_stand_at(pass->copy, job->old);
    VEC_EACH (phi, &job->phis)
        close_adjoint_phi(job, phi);
    for (int i = 0; i < inputs->count; i++)
        close_sum(job, inputs->items[i], &open[i]);
}

static ir_id result_if_changed(const reversal *job, ir_id id)
{
    ir_proc *proc = job->pass->copy->to;
    const bool is_own = ir_get(proc, id)->op == IR_PHI && ir_get(proc, id)->operands[IR_PHI_LOOP] == job->steps.loop;
    return is_own ? ir_unary(proc, IR_RESULT, id) : id;
}

/* Gives a lasting term, as it is after the loop, to an old value. */
static void leave(reversal *job, const lasting_term *lasting, ir_id taker, bool is_input)
{
    adjoint_pass *pass = job->pass;
    ir_proc *proc = pass->copy->to;
    const ir_id value = result_if_changed(job, lasting->value);
    ir_id counts = result_if_changed(job, lasting->counts);
    transcript_name_derivative(pass->copy, lasting->old, value);
    if (adjoint_is_array(pass, lasting->old)) {
        adjoint_give_array(pass, taker, (array_term){value, counts, lasting->domain});
        return;
    }
    if (ir_get(proc, counts)->type == IR_REAL)
        counts = ir_binary(proc, IR_GT, counts, ir_const(proc, IR_REAL, 0));
    const term left = term_from(&pass->masks, value, counts, job->outer, lasting->domain);
    if (is_input)
        adjoint_keep(pass, taker, left);
    else
        adjoint_give(pass, taker, pass->phis[lasting->old].keeps_adjoint ? result_of(job, lasting->old).given : left);
}

/* `in_step` makes all the levels of a column take each step together, so that terms can pass between them. */
static void replay(adjoint_pass *pass, ir_id old, const result_term_vec *results, bool in_step)
{
    const int_vec *inputs = &pass->loops[old]->inputs;
    const mask *needed = results->items[0].given.used;
    VEC_EACH (result, results)
        needed = mask_around(needed, result->given.used);
    reversal job = {.pass = pass, .old = old, .results = results, .outer = needed};
    if (in_step || !pass->context.domain)
        job.outer = mask_without_levels(&pass->masks, needed);
    array_term *starts = ARENA_ARRAY(pass->copy->scratch, array_term, inputs->count);
    for (int i = 0; i < inputs->count; i++)
        if (adjoint_is_array(pass, inputs->items[i]))
            starts[i] = adjoint_collect_array(pass, inputs->items[i]);

    job.steps = revisit_open(pass, old, needed, in_step || !pass->context.domain);
    add_adjoint_phis(&job);
    revisit_copy_pass(&job.steps);
    reverse_pass(&job, starts);
    revisit_close(&job.steps);
    VEC_EACH (phi, &job.phis)
        leave(&job, phi, ir_get(pass->copy->from, phi->old)->operands[IR_START], false);
    VEC_EACH (sum, &job.sums)
        leave(&job, sum, sum->old, true);
}

/* The transpose of `at` passes terms between levels, and that of an array's element writes to memory. A loop in a sweep
 * can do neither, so there a second replay does it, after the sweep. */
static void reverse_at_each_point(adjoint_pass *pass, ir_id old, const result_term_vec *results, ir_location domain)
{
    const adjoint_context outer = pass->context;
    const bool scatters = ir_has_levels(domain) && pass->loops[old]->has_gather && !outer.skips_gathers;
    pass->context.domain = domain;
    if (scatters && pass->cluster_sizes[pass->order.clusters[old]] > 1) {
        pass->context.skips_gathers = true;
        replay(pass, old, results, false);
        pass->context = (adjoint_context){.domain = domain, .gathers_only = old};
    }
    replay(pass, old, results, scatters);
    pass->context = outer;
}

void adjoint_reverse_loop(adjoint_pass *pass, ir_id old)
{
    const adjoint_loop *loop = pass->loops[old];
    result_term_vec by_domain[IR_FACE + 1] = {0};
    VEC_EACH (result, &loop->results) {
        result_term found = {.phi = ir_get(pass->copy->from, *result)->operands[0]};
        if (adjoint_is_array(pass, *result))
            found.array = adjoint_collect_array(pass, *result);
        else
            found.given = adjoint_collect(pass, *result);
        if (found.given.value || found.array.value)
            VEC_PUSH(pass->copy->scratch, &by_domain[loop->is_vertical ? IR_SCALAR : found.given.domain], found);
    }
    if (by_domain[IR_SCALAR].count > 0)
        replay(pass, old, &by_domain[IR_SCALAR], false);
    for (int domain = IR_COLUMN; domain <= IR_FACE; domain++)
        if (by_domain[domain].count > 0)
            reverse_at_each_point(pass, old, &by_domain[domain], (ir_location)domain);
}
