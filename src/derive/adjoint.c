/* The transpose of each operation. */
#include "derive/adjoint.h"

#include <math.h>

#include "derive/activity.h"
#include "derive/levels.h"

adjoint_pass adjoint_begin(transcript *copy, const int_vec *varying, const int_vec *wanted, int checkpoints)
{
    const ir_proc *from = copy->from;
    arena *scratch = copy->scratch;
    const int count = from->values.count;
    adjoint_pass pass = {.copy = copy,
                         .checkpoints = checkpoints,
                         .is_active = activity_find(from, varying, wanted, scratch),
                         .scopes = ir_find_scopes(from, copy->is_live, scratch),
                         .cluster_sizes = ARENA_ARRAY(scratch, int, count),
                         .loops = ARENA_ARRAY(scratch, adjoint_loop *, count),
                         .phis = ARENA_ARRAY(scratch, adjoint_phi, count),
                         .terms = ARENA_ARRAY(scratch, term_vec, count + from->arguments.count),
                         .is_due = ir_const(copy->to, IR_BOOL, true),
                         .phases = ARENA_ARRAY(scratch, int, count),
                         .masks = {.proc = copy->to, .memory = scratch},
                         .formulas.memory = scratch};
    pass.order = ir_find_order(from, copy->is_live, pass.scopes, scratch);
    for (ir_id id = 1; id < count; id++) {
        const ir_value *value = ir_get(from, id);
        pass.cluster_sizes[pass.order.clusters[id]] += copy->is_live[id];
        pass.last_statement = max_int(pass.last_statement, value->statement);
        if (value->generation >= pass.generation_step)
            pass.generation_step = value->generation + 1;
    }
    if (arrays_are_used(from)) {
        array_facts *facts = ARENA_NEW(scratch, array_facts);
        *facts = (array_facts){scratch, .proc = from};
        const bool is_sound = facts_find(facts, &(arrays_fault){0});
        INVARIANT(is_sound);
        pass.facts = facts;
        pass.arrays = ARENA_ARRAY(scratch, array_terms, count);
        pass.tapes = ARENA_ARRAY(scratch, ir_id, count);
    }
    adjoint_survey_loops(&pass);
    return pass;
}

void adjoint_keep(adjoint_pass *pass, ir_id old, term given)
{
    given.pass = pass->pass;
    if ((adjoint_is_table_id(pass, old) || pass->is_active[old]) && given.value &&
        !mask_is_empty(&pass->masks, given.used))
        VEC_PUSH(pass->copy->scratch, &pass->terms[old], given);
}

void adjoint_give(adjoint_pass *pass, ir_id old, term given)
{
    if (!pass->context.gathers_only || adjoint_is_inside(pass, old, pass->context.gathers_only))
        adjoint_keep(pass, old, given);
}

/* Terms of one pass are summed over the levels together, in that pass. One on an end level needs no pass. */
static term_vec sum_over_levels(adjoint_pass *pass, const term_vec *terms)
{
    arena *scratch = pass->copy->scratch;
    term_vec sums = {0};
    VEC(term_vec) groups = {0};
    map numbers = {0};
    VEC_EACH (given, terms) {
        if (!ir_has_levels(given->domain)) {
            VEC_PUSH(scratch, &sums, *given);
            continue;
        }
        const int key[] = {(int)given->domain, given->pass, (int)mask_only_end(&pass->masks, given->used)};
        int *number = map_slot(scratch, &numbers, key, sizeof key);
        if (!groups.items || !*number) {
            VEC_PUSH(scratch, &groups, (term_vec){0});
            *number = groups.count;
        }
        VEC_PUSH(scratch, &groups.items[*number - 1], *given);
    }
    VEC_EACH (group, &groups)
        VEC_PUSH(scratch, &sums, levels_sum(&pass->masks, term_sum(&pass->masks, group)));
    return sums;
}

term adjoint_collect(adjoint_pass *pass, ir_id old)
{
    term_vec terms = pass->terms[old];
    pass->terms[old] = (term_vec){0};
    if (!pass->context.domain &&
        (adjoint_is_table_id(pass, old) || !ir_has_levels(ir_get(pass->copy->from, old)->location)))
        terms = sum_over_levels(pass, &terms);
    const term sum = term_sum(&pass->masks, &terms);
    transcript_name_derivative(pass->copy, old, sum.value);
    return sum;
}

typedef struct {
    const ir_value *value;
    formula_point point;
    unsigned active; /* a bit for each operand */
} operation;

static bool is_finite_constant(const ir_value *value)
{
    return value->op == IR_CONST && isfinite(value->number) && value->number != 0;
}

static void transpose_formula(adjoint_pass *pass, const operation *at, const formula *part, term given)
{
    ir_proc *proc = pass->copy->to;
    if (!(part->tangents & at->active) || !given.value)
        return;
    if (part->kind == FORMULA_TANGENT) {
        adjoint_give(pass, at->value->operands[part->position], given);
    } else if (part->op == IR_SELECT) {
        const ir_id condition = formula_coefficient(proc, part->parts[0], &at->point);
        for (int i = 1; i <= 2; i++)
            transpose_formula(pass, at, part->parts[i], term_where(&pass->masks, given, condition, i == 1));
    } else if (part->op == IR_MUL || part->op == IR_DIV) {
        const int linear = part->parts[0]->tangents ? 0 : 1;
        const ir_id coefficient = formula_coefficient(proc, part->parts[!linear], &at->point);
        given.value = linear_scaled(proc, part->op, given.value, coefficient);
        given.valid = is_finite_constant(ir_get(proc, coefficient)) ? given.valid : given.used;
        transpose_formula(pass, at, part->parts[linear], given);
    } else {
        for (int i = 0; i < part->part_count; i++) {
            if (part->op == IR_NEG || (part->op == IR_SUB && i == 1))
                given.value = linear_negation(proc, given.value);
            transpose_formula(pass, at, part->parts[i], given);
        }
    }
}

unsigned adjoint_active_operands(const adjoint_pass *pass, const ir_value *value)
{
    unsigned active = 0;
    for (int i = 0; i < value->operand_count; i++)
        active |= (unsigned)pass->is_active[value->operands[i]] << i;
    return active;
}

static void transpose_pointwise(adjoint_pass *pass, ir_id id, const formula *rule, term given)
{
    const ir_value *value = ir_get(pass->copy->from, id);
    const operation at = {value, transcript_point(pass->copy, id), adjoint_active_operands(pass, value)};
    transpose_formula(pass, &at, rule, given);
}

/* The first and last elements also take the indices that are out of range. */
static void transpose_pick(adjoint_pass *pass, const ir_value *pick, term given)
{
    ir_proc *proc = pass->copy->to;
    const int last = pick->operand_count - 2;
    for (int i = 0; i <= last; i++) {
        const ir_op test = i == 0 ? IR_LE : i == last ? IR_GE : IR_EQ;
        const ir_id is_picked = ir_binary(proc, test, pass->copy->copies[pick->operands[0]], ir_const(proc, IR_INT, i));
        adjoint_give(pass, pick->operands[i + 1], term_where(&pass->masks, given, is_picked, true));
    }
}

static term on_edge(adjoint_pass *pass, term given, ir_op end, int count, ir_location location, bool truth)
{
    given.used = given.valid = mask_at_edge(&pass->masks, given.used, end, count, location, truth);
    given.domain = location;
    return given;
}

/* The carry of a sum, if the old value is that sum at the sweep's end. */
static ir_id summing_carry(const adjoint_pass *pass, ir_id old)
{
    const ir_proc *from = pass->copy->from;
    const ir_value *end = ir_get(from, old);
    if (end->op != IR_BOTTOM && end->op != IR_TOP)
        return 0;
    const ir_id sum = end->operands[0];
    const ir_value *next = ir_get(from, sum);
    if (next->op != IR_ADD || pass->cluster_sizes[pass->order.clusters[sum]] != 2)
        return 0;
    for (int i = 0; i < 2; i++) {
        const ir_value *carry = ir_get(from, next->operands[i]);
        if (carry->op == IR_CARRY && carry->operands[IR_NEXT] == sum && (carry->index > 0) == (end->op == IR_TOP) &&
            next->operands[!i] != next->operands[i])
            return next->operands[i];
    }
    return 0;
}

ir_id adjoint_summand(const adjoint_pass *pass, ir_id old)
{
    const ir_id carry = summing_carry(pass, old);
    const ir_proc *from = pass->copy->from;
    const ir_id *terms = carry ? ir_get(from, ir_get(from, carry)->operands[IR_NEXT])->operands : NULL;
    return terms ? terms[terms[0] == carry] : 0;
}

/* The adjoint of a sum is the same at every level, and needs no sweep. */
static void transpose_end(adjoint_pass *pass, ir_id id, term given)
{
    const ir_proc *from = pass->copy->from;
    const ir_value *end = ir_get(from, id);
    const ir_id carry = summing_carry(pass, id);
    const ir_location location = ir_get(from, end->operands[0])->location;
    if (carry) {
        adjoint_give(pass, ir_get(from, carry)->operands[IR_START], given);
        given.domain = location;
        adjoint_give(pass, adjoint_summand(pass, id), given);
    } else {
        adjoint_give(pass, end->operands[0],
                     on_edge(pass, given, end->op == IR_TOP ? IR_SPLICE_TOP : IR_SPLICE_BOTTOM, 1, location, true));
    }
}

/* The same element of the table's derivative: a scatter of `added`, or with none a look-up. */
static ir_id index_derivative(adjoint_pass *pass, const ir_value *access, ir_id added)
{
    const transcript *copy = pass->copy;
    const int rank = copy->from->arguments.items[access->index].table_rank;
    ir_id *operands = ARENA_ARRAY(copy->scratch, ir_id, rank + 1);
    for (int i = 0; i < rank; i++)
        operands[i] = copy->copies[access->operands[i]];
    operands[rank] = added;
    return ir_add(copy->to, (ir_value){.op = added ? IR_SCATTER : IR_TABLE,
                                       .index = copy->derivatives[access->index],
                                       .operands = operands,
                                       .operand_count = rank + (added != 0)});
}

/* No select can take a scatter back, so its term must be zero wherever it is not to count. */
static void transpose_table(adjoint_pass *pass, const ir_value *look_up, term given)
{
    ir_proc *proc = pass->copy->to;
    given = term_where(&pass->masks, given, pass->is_due, true);
    if (ir_has_levels(given.domain))
        given = term_where(&pass->masks, given, levels_within_column(proc, given.domain), true);
    const ir_id scatter = index_derivative(pass, look_up, term_within(&pass->masks, given, NULL));
    adjoint_give(pass, adjoint_table_id(pass, look_up->index), (term){.value = scatter, .domain = given.domain});
}

static void transpose(adjoint_pass *pass, ir_id id, term given)
{
    const ir_value *value = ir_get(pass->copy->from, id);
    const ir_id *x = value->operands;
    const ir_location read = ir_get(pass->copy->from, x[0])->location;
    const formula *rule = formula_of(&pass->formulas, value->op);
    switch (value->op) {
    case IR_PICK:
        transpose_pick(pass, value, given);
        break;
    case IR_TABLE:
        transpose_table(pass, value, given);
        break;
    case IR_ELEMENT:
        adjoint_transpose_read(pass, id, given);
        break;
    case IR_SCATTER:
        given.value = linear_scaled(pass->copy->to, IR_MUL, given.value, index_derivative(pass, value, 0));
        given.valid = given.used;
        adjoint_give(pass, x[value->operand_count - 1], given);
        break;
    case IR_SHIFT:
        adjoint_give(pass, x[0], levels_unshift(&pass->masks, given, value->index, read));
        break;
    case IR_SPLICE_BOTTOM:
    case IR_SPLICE_TOP:
        for (int i = 0; i < 2; i++)
            adjoint_give(pass, x[i], on_edge(pass, given, value->op, value->index, value->location, i == 0));
        break;
    case IR_BOTTOM:
    case IR_TOP:
        transpose_end(pass, id, given);
        break;
    case IR_AT:
        given.pass = pass->pass;
        if (!pass->context.skips_gathers)
            adjoint_keep(pass, x[0], levels_scatter(&pass->masks, given, pass->copy->copies[x[1]], read));
        break;
    default:
        if (rule)
            transpose_pointwise(pass, id, rule, given);
        else
            transcript_refuse_operation(pass->copy, id);
    }
}

/* A carry's adjoint goes the other way, from zero. A second carry says whether anything used it. */
typedef struct {
    ir_id value, counts;
} reverse_carry;

static reverse_carry open_carry(adjoint_pass *pass, ir_id id)
{
    ir_proc *proc = pass->copy->to;
    const ir_value *carry = ir_get(pass->copy->from, id);
    reverse_carry back = {levels_open_carry(proc, ir_const(proc, IR_REAL, 0), carry->location, -carry->index), 0};
    back.counts = levels_open_carry(proc, ir_const(proc, IR_BOOL, false), carry->location, -carry->index);
    transcript_name_derivative(pass->copy, id, back.value);
    if (carry->name)
        ir_offer_name(proc, back.counts, arena_printf(proc->memory, "%s_is_used", carry->name));
    adjoint_give(pass, carry->operands[IR_NEXT],
                 term_from(&pass->masks, back.value, back.counts, NULL, carry->location));
    return back;
}

static void close_carry(adjoint_pass *pass, ir_id id, reverse_carry back)
{
    ir_proc *proc = pass->copy->to;
    const ir_value *carry = ir_get(pass->copy->from, id);
    const term sum = adjoint_collect(pass, id);
    const ir_id value = term_within(&pass->masks, sum, NULL), counts = term_counts(&pass->masks, sum, NULL);
    ir_close(proc, back.value, value);
    ir_close(proc, back.counts, counts);
    const ir_op entrance = carry->index > 0 ? IR_BOTTOM : IR_TOP;
    const ir_id at_start = ir_unary(proc, entrance, value);
    adjoint_give(pass, carry->operands[IR_START],
                 term_from(&pass->masks, at_start, ir_unary(proc, entrance, counts), NULL, IR_COLUMN));
}

/* For --no-fuse, the adjoint's statements follow the proc's own, from the last to the first. */
static void stand_at(adjoint_pass *pass, ir_id id)
{
    transcript_stand_at(pass->copy, id);
    pass->copy->to->statement = 2 * pass->last_statement + 1 - ir_get(pass->copy->from, id)->statement;
}

/* A loop's results may stand outside its cluster. */
static bool is_given_terms(const adjoint_pass *pass, ir_id id)
{
    for (int i = 0; pass->loops[id] && i < pass->loops[id]->results.count; i++)
        if (adjoint_has_terms(pass, pass->loops[id]->results.items[i]))
            return true;
    return adjoint_has_terms(pass, id);
}

void adjoint_reverse_cluster(adjoint_pass *pass, const ir_id *members, int count)
{
    const ir_proc *from = pass->copy->from;
    bool has_terms = false;
    for (int i = 0; i < count; i++)
        has_terms |= is_given_terms(pass, members[i]);
    VEC(reverse_carry) carries = {0};
    for (int i = 0; i < count && has_terms; i++)
        if (ir_get(from, members[i])->op == IR_CARRY && pass->is_active[members[i]]) {
            stand_at(pass, members[i]);
            VEC_PUSH(pass->copy->scratch, &carries, open_carry(pass, members[i]));
        }
    for (int i = count - 1; i >= 0; i--) {
        const ir_id id = members[i];
        const ir_op op = ir_get(from, id)->op;
        stand_at(pass, id);
        if (op == IR_LOOP)
            adjoint_reverse_loop(pass, id);
        else if (op == IR_CARRY && pass->is_active[id] && has_terms)
            close_carry(pass, id, VEC_POP(&carries));
        else if (op == IR_SELECT && adjoint_is_array(pass, id) && adjoint_has_terms(pass, id))
            adjoint_transpose_replacement(pass, id);
        else if (pass->terms[id].count > 0 && !ir_is_leaf(op) && op != IR_PHI && op != IR_RESULT)
            transpose(pass, id, adjoint_collect(pass, id));
    }
}
