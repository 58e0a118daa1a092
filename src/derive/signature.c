#include "derive/signature.h"

#include <string.h>

typedef struct {
    arena *memory;
    const ir_program *program;
    const ir_proc *source;
    const derive_request *request;
    derive_pair *of_arguments; /* by argument */
    VEC(derive_pair) last;     /* `z_face` and the params, as `wrt` lists them */
    derive_fault fault;
} chooser;

#define REFUSE(choice, where, hint, ...)                                                                               \
    ((choice)->fault = (choice)->fault.message                                                                         \
                           ? (choice)->fault                                                                           \
                           : (derive_fault){arena_printf((choice)->memory, __VA_ARGS__), hint, where})

static int find_argument(const chooser *choice, const derive_name *wanted)
{
    const ir_proc *source = choice->source;
    int found = -1;
    for (int i = 0; i < source->arguments.count && !wanted->is_param; i++) {
        const char *name = source->arguments.items[i].name, *ascii = spelling_ascii(choice->memory, name);
        if (strcmp(name, wanted->name) == 0 ||
            (found < 0 &&
             (strcmp(ascii, wanted->name) == 0 || strcmp(spelling_flat(choice->memory, ascii), wanted->name) == 0)))
            found = i;
    }
    return found;
}

static bool is_in_struct(const char *name, const char *whole)
{
    return strncmp(name, whole, strlen(whole)) == 0 && name[strlen(whole)] == '.';
}

static void refuse_type(chooser *choice, const derive_name *wanted, ir_type type)
{
    REFUSE(choice, wanted->span, NULL, "'%s' is %s, and has no derivative", wanted->name,
           type == IR_INT ? "an int" : "a bool");
}

static void refuse_repeat(chooser *choice, const derive_name *wanted, const char *name)
{
    REFUSE(choice, wanted->span, NULL, "'%s' is listed twice", name);
}

static void choose_params(chooser *choice, const derive_name *wanted)
{
    int named = 0, reals = 0;
    for (int i = 0; i < choice->program->params.count; i++) {
        const ir_param *param = &choice->program->params.items[i];
        const char *ascii = spelling_ascii(choice->memory, param->name);
        const bool is_whole = strcmp(param->name, wanted->name) == 0 || strcmp(ascii, wanted->name) == 0;
        if (!is_whole && !is_in_struct(param->name, wanted->name) && !is_in_struct(ascii, wanted->name))
            continue;
        named++;
        reals += param->type == IR_REAL;
        if (is_whole && param->type != IR_REAL)
            refuse_type(choice, wanted, param->type);
        VEC_EACH (earlier, &choice->last)
            if (earlier->param == i)
                refuse_repeat(choice, wanted, param->name);
        if (param->type == IR_REAL)
            VEC_PUSH(choice->memory, &choice->last, (derive_pair){.argument = -1, .param = i, .is_wrt = true});
    }
    if (!named)
        REFUSE(choice, wanted->span,
               "'wrt' takes 'in' and 'inout' arguments, params and 'z_face'; to vary a const, make it a param",
               "'%s' is neither an argument of '%s' nor a param", wanted->name, choice->source->name);
    else if (!reals)
        REFUSE(choice, wanted->span, NULL, "'%s' has no real member, and so no derivative", wanted->name);
}

static void choose_argument(chooser *choice, const derive_name *wanted, int index, bool is_wrt)
{
    const ir_argument *argument = &choice->source->arguments.items[index];
    bool *is_chosen = is_wrt ? &choice->of_arguments[index].is_wrt : &choice->of_arguments[index].is_of;
    if (is_wrt && (argument->intent == IR_OUT || ir_is_total(argument)))
        REFUSE(choice, wanted->span, "list it in 'of'", "'%s' is an output, so it cannot stand in 'wrt'", wanted->name);
    if (!is_wrt && argument->intent == IR_IN)
        REFUSE(choice, wanted->span, "list it in 'wrt'", "'%s' is an input, so it cannot stand in 'of'", wanted->name);
    if (argument->type != IR_REAL)
        refuse_type(choice, wanted, argument->type);
    if (*is_chosen)
        refuse_repeat(choice, wanted, argument->name);
    *is_chosen = true;
    if (index == IR_HEIGHTS)
        VEC_PUSH(choice->memory, &choice->last, choice->of_arguments[index]);
}

/* False if no argument is a struct of that name. */
static bool choose_members(chooser *choice, const derive_name *wanted, bool is_wrt)
{
    int named = 0, reals = 0;
    for (int i = 0; i < choice->source->arguments.count && !wanted->is_param; i++) {
        const ir_argument *member = &choice->source->arguments.items[i];
        if (!is_in_struct(member->name, wanted->name) &&
            !is_in_struct(spelling_ascii(choice->memory, member->name), wanted->name))
            continue;
        named++;
        reals += member->type == IR_REAL;
        if (member->type == IR_REAL)
            choose_argument(choice, wanted, i, is_wrt);
    }
    if (named && !reals)
        REFUSE(choice, wanted->span, NULL, "'%s' has no real member, and so no derivative", wanted->name);
    return named > 0;
}

static void choose(chooser *choice)
{
    const derive_request *request = choice->request;
    const ir_proc *source = choice->source;
    for (int i = 0; i < source->arguments.count; i++) {
        const ir_argument *argument = &source->arguments.items[i];
        const bool is_usual = i != IR_HEIGHTS && argument->type == IR_REAL;
        choice->of_arguments[i] = (derive_pair){.argument = i,
                                                .param = -1,
                                                .is_wrt = is_usual && !request->wrt.count &&
                                                          argument->intent != IR_OUT && !ir_is_shared(argument),
                                                .is_of = is_usual && !request->of.count && argument->intent != IR_IN};
    }
    VEC_EACH (wanted, &request->wrt) {
        const int index = find_argument(choice, wanted);
        if (index >= 0)
            choose_argument(choice, wanted, index, true);
        else if (!choose_members(choice, wanted, true))
            choose_params(choice, wanted);
    }
    VEC_EACH (wanted, &request->of) {
        const int index = find_argument(choice, wanted);
        if (index >= 0)
            choose_argument(choice, wanted, index, false);
        else if (!choose_members(choice, wanted, false))
            REFUSE(choice, wanted->span, "'of' takes 'out' and 'inout' arguments", "'%s' has no argument '%s'",
                   source->name, wanted->name);
    }
    bool has_wrt = choice->last.count > 0, has_of = false;
    for (int i = 0; i < source->arguments.count; i++) {
        has_wrt |= choice->of_arguments[i].is_wrt;
        has_of |= choice->of_arguments[i].is_of;
    }
    if (!has_of)
        REFUSE(choice, request->span, NULL, "'%s' has no real output to derive", source->name);
    if (!has_wrt)
        REFUSE(choice, request->span, "name a param, a profile, a table or 'z_face' in 'wrt'",
               "'%s' has no real field among its inputs", source->name);
}

static void name_elements(arena *memory, const int_vec *dims, int dim, const char *name, const char ***next)
{
    if (dim == dims->count)
        *(*next)++ = name;
    for (int i = 0; dim < dims->count && i < dims->items[dim]; i++)
        name_elements(memory, dims, dim + 1, arena_printf(memory, "%s[%d]", name, i), next);
}

/* A param as an argument that all columns share. */
static ir_argument argument_like(arena *memory, const ir_param *param)
{
    const char *name = spelling_flat(memory, param->name);
    ir_argument argument = {.name = name,
                            .type = IR_REAL,
                            .location = IR_COLUMN,
                            .is_profile = true,
                            .is_list = true,
                            .dims = param->dims,
                            .components = param->count};
    for (int i = 0; i < param->dims.count; i++)
        VEC_PUSH(memory, &argument.dim_names, NULL);
    if (param->dims.count) {
        const char **names = argument.component_names = ARENA_ARRAY(memory, const char *, param->count);
        name_elements(memory, &param->dims, 0, name, &names);
    }
    return argument;
}

static ir_intent intent_of(const derive_request *request, const derive_pair *pair, const ir_argument *primal)
{
    if (pair->is_wrt && pair->is_of)
        return IR_INOUT;
    if (pair->is_wrt != request->is_adjoint)
        return IR_IN;
    const bool adds = request->is_adjoint ? request->accumulates : ir_is_total(primal) && primal->intent == IR_INOUT;
    return adds ? IR_INOUT : IR_OUT;
}

/* The derived proc's argument with the free extents of one of the source's: the same, or else its derivative. */
static int find_measured(const chooser *choice, const derive_result *result, int index)
{
    if (result->arguments[index] >= 0)
        return result->arguments[index];
    int number = 0;
    for (int i = 0; i < choice->source->arguments.count; i++)
        number += (result->arguments[i] >= 0) +
                  (i != IR_HEIGHTS && i < index && (choice->of_arguments[i].is_wrt || choice->of_arguments[i].is_of));
    return number;
}

static void refuse_lost_extents(chooser *choice)
{
    for (int i = 0; i < choice->source->arguments.count && choice->request->is_adjoint; i++) {
        const ir_argument *output = &choice->source->arguments.items[i];
        const bool is_lost = output->intent == IR_OUT && !choice->of_arguments[i].is_of && !output->table_rank;
        for (int dim = 0; is_lost && dim < ir_rank(output); dim++)
            if (ir_extent_of(output, dim).kind == IR_EXTENT_FREE)
                REFUSE(choice, choice->request->span, "give the '..' to an input, and tie the output to that",
                       "the output '%s' has an extent of its own, which an adjoint lacks unless it is in 'of'",
                       output->name);
    }
}

/* The extents of an argument, or of its derivative, with their ties led to the derived proc's arguments. */
static const ir_extent *carry_extents(chooser *choice, const derive_result *result, int index, bool is_derivative)
{
    const ir_argument *arguments = choice->source->arguments.items;
    const bool is_tied_to_primal = is_derivative && result->arguments[index] >= 0;
    ir_extent *extents = ARENA_ARRAY(choice->memory, ir_extent, ir_rank(&arguments[index]));
    for (int i = 0; i < ir_rank(&arguments[index]); i++) {
        extents[i] = is_tied_to_primal ? ir_extent_like(choice->source, index, i) : ir_extent_of(&arguments[index], i);
        if (extents[i].kind == IR_EXTENT_TIED)
            extents[i].argument = find_measured(choice, result, extents[i].argument);
    }
    return extents;
}

static void add_derivative(chooser *choice, derive_result *result, derive_pair pair)
{
    arena *memory = choice->memory;
    const derive_request *request = choice->request;
    const char *prefix = request->prefix ? request->prefix : "d_";
    const ir_argument primal = pair.param < 0 ? choice->source->arguments.items[pair.argument]
                                              : argument_like(memory, &choice->program->params.items[pair.param]);
    ir_argument derivative = primal;
    derivative.name = arena_printf(memory, "%s%s", prefix, primal.name);
    derivative.span = pair.param < 0 && primal.span.file ? primal.span
                      : request->span.file               ? request->span
                                                         : choice->source->span;
    derivative.intent = intent_of(request, &pair, &primal);
    derivative.derivative_of = pair.param < 0 ? primal.name : choice->program->params.items[pair.param].name;
    if (primal.component_names) {
        derivative.component_names = ARENA_ARRAY(memory, const char *, primal.components);
        for (int i = 0; i < primal.components; i++)
            derivative.component_names[i] = arena_printf(memory, "%s%s", prefix, primal.component_names[i]);
    }
    VEC_EACH (other, &result->proc->arguments)
        if (strcmp(spelling_flat(memory, other->name), spelling_flat(memory, derivative.name)) == 0)
            REFUSE(choice, request->span, "choose another start for the names, as in 'prefix = dd_'",
                   "the derivative of '%s' would be named '%s', as another argument is", derivative.derivative_of,
                   derivative.name);
    if (pair.param < 0)
        derivative.extents = carry_extents(choice, result, pair.argument, true);
    pair.derivative = result->proc->arguments.count;
    VEC_PUSH(memory, &result->proc->arguments, derivative);
    VEC_PUSH(memory, &result->pairs, pair);
}

derive_result signature_derive(arena *memory, const ir_program *program, const ir_proc *source,
                               const derive_request *request)
{
    const int count = source->arguments.count;
    chooser choice = {memory, program, source, request, .of_arguments = ARENA_ARRAY(memory, derive_pair, count)};
    choose(&choice);
    refuse_lost_extents(&choice);
    derive_result result = {.proc = ir_proc_create(memory, source->options, request->name,
                                                   request->span.file ? request->span : source->span),
                            .arguments = ARENA_ARRAY(memory, int, count)};
    result.proc->min_levels = source->min_levels;
    result.proc->rolls_constants = source->rolls_constants;
    for (int i = IR_HEIGHTS + 1; i < count; i++) {
        ir_argument own = source->arguments.items[i];
        result.arguments[i] = request->is_adjoint && own.intent == IR_OUT ? -1 : result.proc->arguments.count;
        own.intent = request->is_adjoint ? IR_IN : own.intent;
        if (result.arguments[i] >= 0)
            VEC_PUSH(memory, &result.proc->arguments, own);
    }
    for (int i = IR_HEIGHTS + 1; i < count; i++)
        if (result.arguments[i] >= 0)
            result.proc->arguments.items[result.arguments[i]].extents = carry_extents(&choice, &result, i, false);
    for (int i = IR_HEIGHTS + 1; i < count; i++)
        if (choice.of_arguments[i].is_wrt || choice.of_arguments[i].is_of)
            add_derivative(&choice, &result, choice.of_arguments[i]);
    VEC_EACH (pair, &choice.last)
        add_derivative(&choice, &result, *pair);
    return choice.fault.message ? (derive_result){.fault = choice.fault} : result;
}
