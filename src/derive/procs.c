/* Tangent and adjoint procs: seeds each mode from the arguments, and stores what it finds. */
#include "derive/adjoint.h"
#include "derive/elementwise.h"
#include "derive/signature.h"
#include "derive/tangent.h"
#include "derive/tidy.h"

typedef struct {
    const derive_request *request;
    derive_result result;
    transcript copy;
    const derive_pair **of_arguments, **of_params; /* null for what has no derivative */
    map stores;                                    /* (argument, component) to the source's store, from 1 */
    int_vec varying, wanted;
} deriver;

/* The pair whose derivative varies the value, if that is an input; otherwise null. */
static const derive_pair *varied_by(const deriver *job, const ir_value *value)
{
    const derive_pair *pair = value->op == IR_PARAM                            ? job->of_params[value->index]
                              : value->op == IR_FIELD || value->op == IR_TABLE ? job->of_arguments[value->index]
                                                                               : NULL;
    return pair && pair->is_wrt ? pair : NULL;
}

static const ir_store *store_of(const deriver *job, int argument, int component)
{
    const int *number = map_find_pair(&job->stores, argument, component);
    return number ? &job->copy.from->stores.items[*number - 1] : NULL;
}

static void survey(deriver *job, const ir_program *program)
{
    const ir_proc *source = job->copy.from;
    arena *scratch = job->copy.scratch;
    job->of_arguments = ARENA_ARRAY(scratch, const derive_pair *, source->arguments.count);
    job->of_params = ARENA_ARRAY(scratch, const derive_pair *, program->params.count);
    VEC_EACH (pair, &job->result.pairs)
        *(pair->param < 0 ? &job->of_arguments[pair->argument] : &job->of_params[pair->param]) = pair;
    for (ir_id id = 1; id < source->values.count; id++)
        if (job->copy.is_live[id] && varied_by(job, ir_get(source, id)))
            VEC_PUSH(scratch, &job->varying, id);
    for (int i = 0; i < source->stores.count; i++) {
        const ir_store *store = &source->stores.items[i];
        *map_pair_slot(scratch, &job->stores, store->argument, store->component) = i + 1;
        if (job->of_arguments[store->argument] && job->of_arguments[store->argument]->is_of)
            VEC_PUSH(scratch, &job->wanted, store->value);
    }
    derive_binding *bindings = ARENA_ARRAY(scratch, derive_binding, source->arguments.count);
    int *derivatives = ARENA_ARRAY(scratch, int, source->arguments.count);
    int *measured = ARENA_ARRAY(scratch, int, source->arguments.count);
    for (int i = 0; i < source->arguments.count; i++) {
        derivatives[i] = job->of_arguments[i] ? job->of_arguments[i]->derivative : 0;
        bindings[i].argument = measured[i] = job->result.arguments[i] < 0 ? derivatives[i] : job->result.arguments[i];
    }
    job->copy.derivatives = derivatives;
    job->copy.measured = measured;
    job->copy.bindings = bindings;
}

static void add_store(ir_proc *proc, int argument, int component, ir_id value, const ir_store *like)
{
    VEC_PUSH(proc->memory, &proc->stores,
             (ir_store){argument, component, linear_or_zero(proc, value), like->site, like->statement});
}

/* A store that no line of the source stands for. */
static ir_store store_at_head(const deriver *job, int statement)
{
    const ir_proc *source = job->copy.from;
    const ir_site head = {.statement = source->span, .function = source->name};
    return (ir_store){.site = arena_copy(job->result.proc->memory, &head, 1, sizeof head), .statement = statement};
}

static void derive_tangent(deriver *job)
{
    transcript *copy = &job->copy;
    ir_proc *proc = copy->to;
    tangent_pass pass = tangent_begin(copy, VERTICAL_APPLIES);
    VEC_EACH (id, &job->varying) {
        const ir_value *input = ir_get(copy->from, *id);
        const int derivative = varied_by(job, input)->derivative;
        transcript_stand_at(copy, *id);
        tangent_seed(&pass, *id, 0, input->op == IR_TABLE ? 0 : ir_field(proc, derivative, input->part));
    }
    if (!tangent_run(&pass, &job->wanted))
        return;
    VEC_EACH (store, &copy->from->stores)
        add_store(proc, store->argument, store->component, copy->copies[store->value], store);
    const ir_store head = store_at_head(job, 0);
    VEC_EACH (pair, &job->result.pairs) {
        const ir_argument *derivative = &proc->arguments.items[pair->derivative];
        for (int i = 0; pair->is_of && i < arrays_count_pieces(proc, pair->derivative); i++) {
            const ir_store *store = store_of(job, pair->argument, i);
            if (store)
                add_store(proc, pair->derivative, i, tangent_of(&pass, store->value, (tangent_key){0}), store);
            else if (derivative->intent == IR_OUT)
                add_store(proc, pair->derivative, i, 0, &head);
        }
    }
}

/* What an `inout` passes through unchanged keeps its adjoint. To a total, it is the entry point that adds. */
static bool starts_from_argument(const deriver *job, const derive_pair *pair, int component)
{
    const ir_argument *derivative = &job->copy.to->arguments.items[pair->derivative];
    const bool is_added_to = pair->is_of ? !store_of(job, pair->argument, component) : derivative->intent == IR_INOUT;
    return is_added_to && !ir_is_total(derivative);
}

static array_term array_argument(ir_proc *proc, int argument, int component)
{
    return (array_term){ir_field(proc, argument, component), ir_const(proc, IR_INT, 1),
                        proc->arguments.items[argument].location};
}

static void store_adjoints(deriver *job, adjoint_pass *pass)
{
    ir_proc *proc = job->copy.to;
    map inputs = {0};
    VEC_EACH (id, &job->varying) {
        const ir_value *input = ir_get(job->copy.from, *id);
        *map_pair_slot(job->copy.scratch, &inputs, varied_by(job, input)->derivative, input->part) =
            input->op == IR_TABLE ? adjoint_table_id(pass, input->index) : *id;
    }
    const ir_store head = store_at_head(job, 2 * pass->last_statement + 1);
    proc->site = head.site;
    proc->statement = head.statement;
    VEC_EACH (pair, &job->result.pairs)
        for (int i = 0; pair->is_wrt && i < arrays_count_pieces(proc, pair->derivative); i++) {
            const int *input = map_find_pair(&inputs, pair->derivative, i);
            ir_id sum = 0;
            if (input && adjoint_is_array(pass, *input)) {
                sum = adjoint_collect_array(pass, *input).value;
            } else if (input && adjoint_has_terms(pass, *input)) {
                sum = term_within(&pass->masks, adjoint_collect(pass, *input), NULL);
                sum = starts_from_argument(job, pair, i) ? linear_sum(proc, ir_field(proc, pair->derivative, i), sum)
                                                         : sum;
            }
            if (sum || !starts_from_argument(job, pair, i))
                add_store(proc, pair->derivative, i, sum, &head);
        }
}

/* The scatters of a table each look up their own seed. */
static term seed_of(ir_proc *proc, int argument, int component)
{
    const ir_argument *seed = &proc->arguments.items[argument];
    if (seed->table_rank)
        return (term){.value = ir_const(proc, IR_REAL, 1), .domain = IR_COLUMN};
    return (term){.value = ir_field(proc, argument, component), .domain = seed->location};
}

static void derive_adjoint(deriver *job)
{
    transcript *copy = &job->copy;
    const int checkpoints = job->request->checkpoints ? job->request->checkpoints : DERIVE_USUAL_CHECKPOINTS;
    adjoint_pass pass = adjoint_begin(copy, &job->varying, &job->wanted, checkpoints);
    if (copy->fault.message)
        return;
    adjoint_copy_scope(&pass, 0, true);
    VEC_EACH (id, &job->varying) {
        const ir_value *input = ir_get(copy->from, *id);
        const derive_pair *pair = varied_by(job, input);
        if (adjoint_is_array(&pass, *id) && starts_from_argument(job, pair, input->part))
            adjoint_give_array(&pass, *id, array_argument(copy->to, pair->derivative, input->part));
    }
    VEC_EACH (store, &copy->from->stores) {
        const derive_pair *pair = job->of_arguments[store->argument];
        if (pair && pair->is_of && adjoint_is_array(&pass, store->value))
            adjoint_give_array(&pass, store->value, array_argument(copy->to, pair->derivative, store->component));
        else if (pair && pair->is_of)
            adjoint_give(&pass, store->value, seed_of(copy->to, pair->derivative, store->component));
    }
    adjoint_reverse_scope(&pass, 0);
    store_adjoints(job, &pass);
}

/* The source's checks of a call, for the derived proc's arguments. */
static void inherit_conditions(const deriver *job)
{
    const ir_proc *source = job->copy.from;
    ir_proc *proc = job->copy.to, *conditions = transcript_empty_like(proc->memory, proc);
    transcript copy = transcript_begin(source->conditions, conditions, job->copy.scratch);
    copy.bindings = job->copy.bindings;
    transcript_copy_proc(&copy);
    VEC_EACH (store, &conditions->stores)
        store->argument = proc->arguments.count;
    VEC_PUSH(proc->memory, &conditions->arguments, VEC_LAST(&source->conditions->arguments));
    proc->conditions = conditions;
    proc->refusals = source->refusals;
}

derive_fault derive_array_fault(const ir_proc *proc, arrays_fault fault)
{
    const ir_site *site = ir_user_site(fault.site);
    return (derive_fault){fault.message, fault.hint, site ? site->statement : proc->span};
}

derive_result derive_proc(arena *memory, const ir_program *program, const ir_proc *source,
                          const derive_request *request)
{
    deriver job = {.request = request, .result = signature_derive(memory, program, source, request)};
    if (!job.result.proc)
        return job.result;
    arena scratch = {0};
    arrays_fault fault = {0};
    const ir_proc *prepared =
        request->is_adjoint && arrays_are_used(source) ? elementwise_prepare(&scratch, source, &fault) : source;
    if (fault.message) {
        arena_free(&scratch);
        return (derive_result){.fault = derive_array_fault(source, fault)};
    }
    job.copy = transcript_begin(prepared, job.result.proc, &scratch);
    job.copy.prefix = request->prefix ? request->prefix : job.copy.prefix;
    survey(&job, program);
    (request->is_adjoint ? derive_adjoint : derive_tangent)(&job);
    if (source->conditions)
        inherit_conditions(&job);
    arena_free(&scratch);
    job.result.fault = job.copy.fault;
    job.result.proc = job.copy.fault.message ? NULL : tidy_settle_flags(memory, job.result.proc);
    return job.result;
}

derive_result derive_shorter(arena *memory, const ir_program *program, const ir_proc *source, const ir_proc *rolled,
                             const derive_request *request)
{
    const derive_result result = rolled ? derive_proc(memory, program, rolled, request) : (derive_result){0};
    arena scratch = {0};
    const bool is_sound = result.proc && arrays_lower(&scratch, result.proc, &(arrays_fault){0});
    arena_free(&scratch);
    return is_sound ? result : derive_proc(memory, program, source, request);
}
