/* Reads what follows `proc name =`, and has the proc derived. Its source is elaborated as an entry point, on its own
 * leaves, since within a caller two equal arguments would be one value. */
#include "front/elaborate/derived.h"

#include <string.h>

#include "front/elaborate/errors.h"
#include "front/elaborate/expressions.h"
#include "front/elaborate/values.h"
#include "front/elaborate/variables.h"

value *derived_refuse(elaborator *e, derive_fault fault)
{
    error_at(e, fault.span, "%s", fault.message);
    return fault.hint ? error_hint(e, "%s", fault.hint) : NULL;
}

const ir_proc *derived_need(elaborator *e, ast_declaration *declaration, bool is_watched, source_span where)
{
    if (declaration->is_being_elaborated) {
        error_at(e, where, "'%s' would need its own derivative, and recursion is not allowed", declaration->name->text);
        return NULL;
    }
    if (e->front->derivation_depth > LIMIT_CALL_DEPTH) {
        error_limit(e, where, "the nesting of derived procs", LIMIT_CALL_DEPTH);
        return NULL;
    }
    const ir_proc *proc = program_elaborate_proc(e->front, declaration, is_watched);
    if (!proc)
        error_again(e);
    return proc;
}

/* `rain.fall.a`; null if the expression is anything but names and dots. */
static const char *dotted_name(elaborator *e, const ast_expr *expr)
{
    const char *owner = expr->kind == EXPR_MEMBER ? dotted_name(e, expr->left) : NULL;
    return expr->kind == EXPR_NAME ? expr->name->text
           : owner                 ? arena_printf(e->memory, "%s.%s", owner, expr->name->text)
                                   : NULL;
}

/* The top-level declaration that such an expression starts with, through any imports, and the members after it. */
static ast_declaration *find_declaration(elaborator *e, const ast_expr *expr, const char **members)
{
    *members = "";
    if (expr->kind == EXPR_NAME)
        return names_find(e->frame->function->module, expr->name, NULL);
    ast_declaration *owner = find_declaration(e, expr->left, members);
    if (owner && owner->imported)
        return names_find(owner->imported, expr->name, NULL);
    *members = arena_printf(e->memory, "%s.%s", *members, expr->name->text);
    return owner;
}

static ast_declaration *find_source(elaborator *e, const ast_expr *expr)
{
    const char *members = "";
    ast_declaration *found = dotted_name(e, expr) ? find_declaration(e, expr, &members) : NULL;
    if (found && found->kind == DECLARATION_PROC && !*members)
        return found;
    error_at(e, expr->span, "there is no proc named '%s' to derive", error_quote(e, expr->span));
    if (found && found->kind == DECLARATION_FN)
        error_hint(e, "within a proc, 'derivative(f, x)' and 'jacobian(f, x)' derive a fn");
    return NULL;
}

/* Or a struct of them. */
static bool has_argument(const ir_proc *proc, const char *name)
{
    const size_t length = strlen(name);
    VEC_EACH (argument, &proc->arguments)
        if (strncmp(argument->name, name, length) == 0 && (!argument->name[length] || argument->name[length] == '.'))
            return true;
    return false;
}

/* A param is named as this file sees it, which may not be as the host does. */
static void read_name(elaborator *e, const ir_proc *source, const ast_expr *expr, derive_name_vec *names)
{
    derive_name name = {dotted_name(e, expr), expr->span, false};
    if (!name.name) {
        error_at(e, expr->span, "this must be the name of a whole argument or param");
        return;
    }
    const char *members;
    const ast_declaration *found = has_argument(source, name.name) ? NULL : find_declaration(e, expr, &members);
    if (found && (found->kind == DECLARATION_CONST || found->kind == DECLARATION_LET)) {
        error_at(e, expr->span, "'%s' is a %s, and cannot be varied", name.name,
                 found->kind == DECLARATION_LET ? "'let'" : "const");
        error_hint(e, found->kind == DECLARATION_LET ? "name the params that it is computed from"
                                                     : "declare it with 'param'");
        return;
    }
    if (found && found->kind == DECLARATION_PARAM)
        name = (derive_name){arena_printf(e->memory, "%s%s%s", found->module->prefix, found->name->text, members),
                             expr->span, true};
    VEC_PUSH(e->memory, names, name);
}

static void read_names(elaborator *e, const ir_proc *source, const ast_expr *list, derive_name_vec *names)
{
    if (list->kind != EXPR_ARRAY)
        read_name(e, source, list, names);
    else
        VEC_EACH (item, &list->items)
            read_name(e, source, *item, names);
}

static void read_checkpoints(elaborator *e, const ast_expr *expr, derive_request *request)
{
    if (value_as_int(e, expression_evaluate(e, expr), expr->span, "'checkpoints'", &request->checkpoints) &&
        (request->checkpoints < 1 || request->checkpoints > DERIVE_MOST_CHECKPOINTS))
        error_at(e, expr->span, "'checkpoints' must be from 1 to %d, but is %d", DERIVE_MOST_CHECKPOINTS,
                 request->checkpoints);
}

static void read_accumulate(elaborator *e, const ast_expr *expr, derive_request *request)
{
    const value *x = expression_evaluate(e, expr);
    if (x && (x->kind != VALUE_SINGLE || x->single.type != IR_BOOL || !x->single.is_constant))
        error_at(e, expr->span, "'accumulate' must be a constant bool");
    else if (x)
        request->accumulates = value_number(e, x) != 0;
}

static void read_option(elaborator *e, const ir_proc *source, const ast_expr *option, derive_request *request)
{
    const char *name = option->kind == EXPR_NAMED ? option->name->text : "";
    if (strcmp(name, "wrt") == 0 || strcmp(name, "of") == 0) {
        read_names(e, source, option->left, *name == 'w' ? &request->wrt : &request->of);
    } else if (strcmp(name, "prefix") == 0) {
        request->prefix = option->left->kind == EXPR_NAME ? option->left->name->text : NULL;
        if (!request->prefix)
            error_at(e, option->left->span, "'prefix' takes the start of a name, as in 'prefix = dd_'");
    } else if (strcmp(name, "accumulate") == 0 && request->is_adjoint) {
        read_accumulate(e, option->left, request);
    } else if (strcmp(name, "checkpoints") == 0 && request->is_adjoint) {
        read_checkpoints(e, option->left, request);
    } else {
        error_at(e, option->span, "after the proc, %s, each by its name",
                 request->is_adjoint ? "'adjoint' takes 'wrt', 'of', 'prefix', 'accumulate' and 'checkpoints'"
                                     : "'tangent' takes 'wrt', 'of' and 'prefix'");
    }
}

static ast_declaration *read_head(elaborator *e, const ast_expr *call, derive_request *request)
{
    const char *mode = call->kind == EXPR_CALL && call->left->kind == EXPR_NAME ? call->left->name->text : "";
    request->is_adjoint = strcmp(mode, "adjoint") == 0;
    if ((request->is_adjoint || strcmp(mode, "tangent") == 0) && call->items.count > 0 &&
        call->items.items[0]->kind != EXPR_NAMED)
        return find_source(e, call->items.items[0]);
    error_at(e, call->span, "after 'proc %s =' comes 'tangent(name)' or 'adjoint(name)', with the name of a proc",
             request->name);
    return NULL;
}

static void read_options(elaborator *e, const ir_proc *source, const ast_exprs *options, derive_request *request)
{
    map is_given = {0};
    for (int i = 1; i < options->count; i++) {
        const ast_expr *option = options->items[i];
        if (option->kind == EXPR_NAMED && (*map_name_slot(e->memory, &is_given, option->name->text))++)
            error_at(e, option->span, "'%s' is given twice", option->name->text);
        else
            read_option(e, source, option, request);
    }
}

static derive_name_vec names_from_options(elaborator *e, const string_vec *words)
{
    derive_name_vec names = {0};
    VEC_EACH (word, words)
        VEC_PUSH(e->memory, &names, (derive_name){.name = *word});
    return names;
}

static ir_proc *derive(elaborator *e, ast_declaration *declaration, bool is_watched)
{
    const config *options = e->front->options;
    const ast_derivation *asked = declaration->derivation;
    const int failures = e->failures;
    derive_request request = {.is_adjoint = asked->is_adjoint,
                              .name = declaration->name->text,
                              .span = asked->call ? declaration->span : (source_span){0}};
    ast_declaration *original = asked->call ? read_head(e, asked->call, &request) : asked->source;
    if (original && is_watched && request.is_adjoint) {
        error_at(e, declaration->span, "an adjoint gives no values, so --watch has none to add to '%s'", request.name);
        error_hint(e, "watch the proc itself or its tangent, with --proc");
        return NULL;
    }
    const ir_proc *source = original ? derived_need(e, original, is_watched, declaration->span) : NULL;
    if (!source)
        return NULL;
    declaration->checks.items = original->checks.items;
    declaration->checks.count = original->checks.count;
    if (asked->call) {
        read_options(e, source, &asked->call->items, &request);
    } else {
        request.wrt = names_from_options(e, &options->wrt);
        request.of = names_from_options(e, &options->of);
        request.accumulates = options->accumulates && request.is_adjoint;
    }
    if (e->failures > failures)
        return NULL;
    const derive_result result =
        derive_shorter(e->front->lasting, e->front->program, source, program_roll_proc(e->front, original), &request);
    if (!result.proc)
        derived_refuse(e, result.fault);
    else if (result.proc->values.count > LIMIT_VALUES)
        error_limit(e, declaration->span, "the number of values in this proc", LIMIT_VALUES);
    return result.proc;
}

ir_proc *derived_elaborate(elaborator *e, ast_declaration *declaration, bool is_watched)
{
    frame own;
    frame_enter(e, &own, declaration, (source_span){0});
    ir_proc *proc = derive(e, declaration, is_watched);
    frame_leave(e);
    return proc;
}

/* A derived proc of that name in the file gives way to the command line's, as a const's value does to -D. */
static void declare_requested(front_end *front, const char *source_name, bool is_adjoint)
{
    ast_module *root = front->modules.items[0];
    const char *option = is_adjoint ? "--adjoint" : "--tangent";
    ast_declaration *source = names_find(root, names_intern(front, source_name, (int)strlen(source_name)), NULL);
    if (!source || source->kind != DECLARATION_PROC) {
        diag_error(front->diagnostics, (source_span){0}, "%s %s: '%s' has no proc of that name", option, source_name,
                   root->file->path);
        return;
    }
    const char *name = arena_printf(front->memory, "%s_%s", source_name, is_adjoint ? "ad" : "tl");
    const ast_derivation asked = {.source = source, .is_adjoint = is_adjoint};
    ast_declaration *added = ARENA_NEW(front->memory, ast_declaration);
    *added = (ast_declaration){.kind = DECLARATION_PROC,
                               .number = front->declaration_count++,
                               .name = names_intern(front, name, (int)strlen(name)),
                               .span = source->span,
                               .whole = source->whole,
                               .module = root,
                               .derivation = arena_copy(front->memory, &asked, 1, sizeof asked)};
    VEC_EACH (other, &root->declarations) {
        if ((*other)->kind != DECLARATION_PROC || (*other)->name != added->name)
            continue;
        if (!(*other)->derivation)
            diag_error(front->diagnostics, (*other)->span, "%s %s would add the proc '%s', but this one has that name",
                       option, source_name, name);
        *other = added;
        return;
    }
    VEC_PUSH(front->memory, &root->declarations, added);
}

void derived_declare_requested(front_end *front)
{
    VEC_EACH (name, &front->options->tangents)
        declare_requested(front, *name, false);
    VEC_EACH (name, &front->options->adjoints)
        declare_requested(front, *name, true);
}
