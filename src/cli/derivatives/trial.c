#include "cli/derivatives/trial.h"

#include <math.h>
#include <string.h>

#include "cli/netcdf/naming.h"
#include "cli/netcdf/reader.h"
#include "cli/run/evaluator.h"

enum { USUAL_BATCH_COLUMNS = 32 };

/* A scheme's own derivatives stand beside it in its file, so those are passed over. */
static const ir_proc *choose_proc(const problem *task)
{
    ir_program own = *task->program;
    own.procs.items = NULL;
    own.procs.count = own.procs.capacity = 0;
    VEC_EACH (proc, &task->program->procs)
        if (!(*proc)->is_derived)
            VEC_PUSH(task->job->memory, &own.procs, *proc);
    return problem_choose_proc(task->job, own.procs.count ? &own : task->program);
}

static derive_name_vec as_names(arena *memory, const string_vec *words)
{
    derive_name_vec names = {0};
    VEC_EACH (word, words)
        VEC_PUSH(memory, &names, (derive_name){.name = *word});
    return names;
}

/* `d_`, unless that starts a name already. */
static const char *choose_prefix(arena *memory, const ir_proc *proc)
{
    const char *prefix = "d_";
    for (int i = 0; i < proc->arguments.count; i++) {
        const ir_argument *argument = &proc->arguments.items[i];
        bool clashes = argument->derivative_of != NULL;
        VEC_EACH (other, &proc->arguments)
            clashes |= strcmp(argument->name, arena_printf(memory, "%s%s", prefix, other->name)) == 0;
        if (clashes && strncmp(argument->name, prefix, strlen(prefix)) == 0) {
            prefix = arena_printf(memory, "d%s", prefix);
            i = -1;
        }
    }
    return prefix;
}

static bool derive(trial *test, trial_proc *made, const ir_proc *source, const ir_proc *rolled, bool is_adjoint)
{
    cli_job *job = test->job;
    const derive_request request = {.is_adjoint = is_adjoint,
                                    .name = arena_printf(job->memory, "%s_%s", source->name, is_adjoint ? "ad" : "tl"),
                                    .wrt = as_names(job->memory, &job->given.compile.wrt),
                                    .of = as_names(job->memory, &job->given.compile.of),
                                    .prefix = choose_prefix(job->memory, source)};
    made->derived = derive_shorter(job->memory, test->task.program, source, rolled, &request);
    ir_proc *proc = made->derived.proc ? derive_drop_rules(job->memory, made->derived.proc) : NULL;
    arrays_fault unlowered = {0};
    made->derived.proc = proc && arrays_are_used(proc) ? arrays_lower(job->memory, proc, &unlowered) : proc;
    if (proc && !made->derived.proc)
        made->derived.fault = derive_array_fault(proc, unlowered);
    const derive_fault *fault = &made->derived.fault;
    if (fault->message)
        diag_error(&job->diagnostics, fault->span, "%s", fault->message);
    if (fault->hint)
        JOB_HINT(job, "%s", fault->hint);
    if (fault->message)
        return false;
    ir_verify(made->derived.proc, "derivation");
    return true;
}

/* A perturbation that the file lacks is bound as an output, which needs no variable. */
static const ir_proc *describe_inputs(const trial *test)
{
    arena *memory = test->job->memory;
    ir_proc *inputs = arena_copy(memory, test->tangent.derived.proc, 1, sizeof(ir_proc));
    inputs->name = test->own.derived.proc->name;
    VEC_MOVE(memory, &inputs->arguments);
    VEC_EACH (pair, &test->tangent.derived.pairs) {
        ir_argument *derivative = &inputs->arguments.items[pair->derivative];
        if (!pair->is_wrt || !naming_find_variable(test->task.file, naming_in_file(test->task.file, derivative)))
            derivative->intent = IR_OUT;
    }
    return inputs;
}

bool trial_open(cli_job *job, trial *test)
{
    *test = (trial){.job = job};
    const ir_proc *own = problem_open(job, &test->task) ? choose_proc(&test->task) : NULL;
    if (!own)
        return false;
    test->own.derived.proc = arena_copy(job->memory, own, 1, sizeof *own);
    ir_proc *source = arena_copy(job->memory, own->with_rules, 1, sizeof *own);
    ir_proc *rolled = own->rolled ? arena_copy(job->memory, own->rolled_with_rules, 1, sizeof *own) : NULL;
    const ir_proc *plain = derive_drop_rules(job->memory, source);
    test->has_rules = plain != source;
    if (!derive(test, &test->tangent, source, rolled, false) || !derive(test, &test->adjoint, source, rolled, true) ||
        !derive(test, &test->plain_tangent, plain, rolled ? derive_drop_rules(job->memory, rolled) : NULL, false))
        return false;
    /* A total is a column's own only if the call has no other, and a step in what all columns share suits only one. */
    const bool has_totals = ir_has_totals(own) || ir_has_totals(test->adjoint.derived.proc);
    test->batch_columns = has_totals ? 1 : job->given.batch ? job->given.batch : USUAL_BATCH_COLUMNS;
    return problem_bind(&test->task, describe_inputs(test));
}

void trial_close(trial *test)
{
    const trial_proc *all[] = {&test->own, &test->tangent, &test->adjoint, &test->plain_tangent};
    for (int i = 0; i < COUNT_OF(all); i++)
        if (all[i]->code.driver)
            library_close(&all[i]->code);
    dataset_close(test->task.file);
}

double trial_random(int argument, int64_t column, int64_t row)
{
    uint64_t bits = 0;
    const uint64_t words[] = {(uint64_t)argument, (uint64_t)column, (uint64_t)row};
    for (int i = 0; i < COUNT_OF(words); i++) { /* SplitMix64 */
        bits += words[i] + 0x9e3779b97f4a7c15u;
        bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9u;
        bits = (bits ^ bits >> 27) * 0x94d049bb133111ebu;
        bits ^= bits >> 31;
    }
    return ((double)(bits >> 12) + 0.5) * 0x1p-51 - 1;
}

double trial_primal(const trial *test, const batch *state, const derive_pair *pair, int64_t column, int64_t row)
{
    if (pair->param >= 0)
        return test->task.params[test->task.program->params.items[pair->param].first_slot + row];
    return state->fields[pair->argument].data ? trial_get(&state->fields[pair->argument], column, row) : 0;
}

/* What is missing or infinite is not perturbed. */
static void perturb(const trial *test, const batch *state, const derive_pair *pair)
{
    const batch_field *change = &state->fields[pair->derivative];
    const bool is_given = test->task.bound->fields[pair->derivative].variable != NULL;
    for (int64_t column = 0; column < (change->is_per_column ? state->columns : 1); column++)
        for (int64_t row = 0; row < trial_rows(change); row++) {
            const double x = pair->is_wrt ? trial_primal(test, state, pair, column, row) : 0;
            const double share =
                trial_random(pair->derivative, change->is_per_column ? state->first_column + column : 0, row);
            if (!is_given || !isfinite(x))
                batch_set(change, trial_offset(change, column, row), isfinite(x) ? share * x : 0);
        }
}

bool trial_read(const trial *test, int64_t first_column, batch *state)
{
    const int64_t left = test->task.bound->columns - first_column;
    *state =
        reader_shape_batch(test->task.bound, first_column, left < test->batch_columns ? left : test->batch_columns);
    batch_allocate(state);
    if (!reader_fill(test->task.bound, state))
        return false;
    VEC_EACH (pair, &test->tangent.derived.pairs)
        perturb(test, state, pair);
    return true;
}

batch trial_arguments(const trial *test, const trial_proc *which, const batch *state)
{
    const ir_proc *proc = which->derived.proc, *bound = test->task.proc;
    batch arguments = {.first_column = state->first_column,
                       .columns = state->columns,
                       .block = state->block,
                       .levels = state->levels,
                       .field_count = proc->arguments.count};
    arguments.fields = ARENA_ARRAY(&arguments.memory, batch_field, arguments.field_count);
    for (int i = 0, source = 0; i < proc->arguments.count; i++) {
        while (strcmp(bound->arguments.items[source].name, proc->arguments.items[i].name) != 0)
            source++;
        const batch_field *given = &state->fields[source];
        if (!given->data)
            continue;
        arguments.fields[i] = *given;
        arguments.fields[i].argument = &proc->arguments.items[i];
        arguments.fields[i].data = memcpy(batch_allocate_bytes(&arguments, given->bytes, i), given->data, given->bytes);
    }
    return arguments;
}

void trial_scale_perturbations(const trial *test, const batch *arguments, double scale)
{
    VEC_EACH (pair, &test->tangent.derived.pairs) {
        const batch_field *change = &arguments->fields[pair->derivative];
        for (int64_t column = 0; pair->is_wrt && column < (change->is_per_column ? arguments->columns : 1); column++)
            for (int64_t row = 0; row < trial_rows(change); row++)
                batch_set(change, trial_offset(change, column, row), scale * trial_get(change, column, row));
    }
}

/* Each proc is built as a model of its own, and only if a test calls it. */
static bool build(trial *test, trial_proc *which)
{
    cli_job *job = test->job;
    ir_program *program = arena_copy(job->memory, test->task.program, 1, sizeof(ir_program));
    program->procs.items = &which->derived.proc;
    program->procs.count = program->procs.capacity = 1;
    which->task.program = program;
    job->compiled = (compilation){.program = program};
    return library_open(&which->task, &which->code);
}

bool trial_call(trial *test, trial_proc *which, batch *arguments)
{
    if (!which->task.job) {
        const double *params = which->task.params;
        which->task = test->task;
        which->task.proc = which->derived.proc;
        which->task.params = params ? params : test->task.params;
    }
    if (test->job->given.backend != BACKEND_REF)
        return (which->code.driver || build(test, which)) && library_run(&which->code, arguments);
    const eval_call call = evaluator_describe(arguments, which->task.params);
    eval_run(test->task.program, which->derived.proc, &call);
    return true;
}
