/* An adjoint may have to save a loop's states. So a loop that changes only one element or one row of an array, such as
 * the sub-steps of one tracer, is first made to hold that part alone, and to put it back at its end. */
#include "derive/elementwise.h"

#include "derive/loops.h"
#include "derive/transcript.h"

typedef struct {
    const array_facts *facts;
    transcript copy;
    ir_id *parts; /* by old phi: the new phi of its part, or 0 */
} narrower;

/* The new indices, the same in all passes, at which the loop changes the phi. */
static per_axis find_part(const narrower *job, ir_id phi)
{
    const array_facts *facts = job->facts;
    per_axis indices = {0};
    for (int axis = 0; axis < ARRAYS_MOST_AXES; axis++) {
        const ir_id index = facts->shapes[phi].on[axis] ? facts_written_index(facts, phi, axis) : 0;
        if (index && !facts_is_within(facts, index, facts->scopes[phi]))
            indices.on[axis] = job->copy.copies[index];
    }
    return indices;
}

static ir_id put_back(narrower *job, ir_id phi, ir_id part)
{
    const per_axis indices = find_part(job, phi);
    const ir_id start = job->copy.copies[ir_get(job->copy.from, phi)->operands[IR_START]];
    return access_replace(job->copy.to, start, &job->facts->shapes[phi], &indices, part);
}

static void open_phi(narrower *job, ir_id old)
{
    transcript *copy = &job->copy;
    const ir_value *phi = ir_get(copy->from, old);
    const per_axis indices = find_part(job, old);
    if (facts_are_equal(&indices, &(per_axis){0})) {
        transcript_copy(copy, old);
        return;
    }
    transcript_stand_at(copy, old);
    const ir_id start = access_read(copy->to, copy->copies[phi->operands[IR_START]], &indices);
    job->parts[old] = loops_add_phi(copy->to, copy->copies[phi->operands[IR_PHI_LOOP]], start, phi->location);
    transcript_replace(copy, old, job->parts[old]);
    copy->copies[old] = put_back(job, old, job->parts[old]);
}

static void close_phi(narrower *job, ir_id old)
{
    transcript *copy = &job->copy;
    const per_axis indices = find_part(job, old);
    transcript_stand_at(copy, old);
    ir_close(copy->to, job->parts[old] ? job->parts[old] : copy->copies[old],
             access_read(copy->to, copy->copies[ir_get(copy->from, old)->operands[IR_NEXT]], &indices));
}

/* In the scope's order, and not that of the ids, so that an index is ready before the loop that uses it. */
static void copy_scope(narrower *job, ir_id scope)
{
    transcript *copy = &job->copy;
    const graph *members = &job->facts->order.members;
    GRAPH_EACH (member, members, scope)
        if (ir_get(copy->from, *member)->op == IR_PHI)
            open_phi(job, *member);
    GRAPH_EACH (member, members, scope) {
        const ir_value *value = ir_get(copy->from, *member);
        if (value->op == IR_RESULT && job->parts[value->operands[0]]) {
            transcript_stand_at(copy, *member);
            const ir_id part = ir_unary(copy->to, IR_RESULT, job->parts[value->operands[0]]);
            transcript_replace(copy, *member, put_back(job, value->operands[0], part));
        } else if (value->op != IR_PHI) {
            transcript_copy(copy, *member);
        }
        if (value->op == IR_LOOP)
            copy_scope(job, *member);
    }
    GRAPH_EACH (member, members, scope)
        if (ir_get(copy->from, *member)->op == IR_PHI)
            close_phi(job, *member);
        else
            transcript_close(copy, *member);
}

ir_proc *elementwise_prepare(arena *memory, const ir_proc *proc, arrays_fault *fault)
{
    arena scratch = {0};
    array_facts facts = {&scratch, .proc = proc};
    ir_proc *result = NULL;
    if (arrays_lower(&scratch, proc, fault) && facts_find(&facts, fault)) {
        narrower job = {&facts, transcript_begin(proc, transcript_empty_like(memory, proc), &scratch),
                        ARENA_ARRAY(&scratch, ir_id, proc->values.count)};
        copy_scope(&job, 0);
        transcript_copy_proc(&job.copy);
        result = arrays_spell_out(memory, job.copy.to, fault);
    }
    arena_free(&scratch);
    return result;
}
