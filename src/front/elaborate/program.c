/* Elaborates a whole file: first what stands at the top level, to check it and number the params, then each proc. */
#include <string.h>

#include "arrays/arrays.h"
#include "front/elaborate/checks.h"
#include "front/elaborate/derived.h"
#include "front/elaborate/elaborate.h"
#include "front/elaborate/errors.h"
#include "front/elaborate/expressions.h"
#include "front/elaborate/ranges.h"
#include "front/elaborate/results.h"
#include "front/elaborate/statements.h"
#include "front/elaborate/variables.h"
#include "ir/ir.h"

static void begin(elaborator *e, front_end *front, arena *scratch, ir_proc *proc)
{
    *e = (elaborator){.front = front, .memory = scratch, .proc = proc};
    e->globals = ARENA_ARRAY(scratch, global, front->declaration_count);
    VEC_PUSH(scratch, &e->causes, (cause){0});
    for (int i = PATHS_ALL; i <= PATHS_NONE; i++)
        VEC_PUSH(scratch, &e->paths, (path){0});
}

/* Returns whether to go on to the next proc. */
static bool end(elaborator *e)
{
    const bool is_stopped = e->stop_reason != NULL;
    if (is_stopped)
        diag_error(e->front->diagnostics, e->stop_span, "%s", e->stop_reason);
    INVARIANT(!e->failures || front_error_count(e->front));
    arena_free(e->memory);
    return !is_stopped && front_error_count(e->front) < LIMIT_ERRORS;
}

static void check_declaration(elaborator *e, ast_declaration *declaration)
{
    const ast_declaration_kind kind = declaration->kind;
    if (kind == DECLARATION_CONST || kind == DECLARATION_PARAM || kind == DECLARATION_LET) {
        global_value(e, declaration, declaration->span);
    } else if (kind == DECLARATION_ASSERT) {
        checks_run_top_level(e, declaration);
    }
}

static bool check_top_level(front_end *front)
{
    arena scratch = {0};
    elaborator e;
    begin(&e, front, &scratch, ir_proc_create(&scratch, front->options, "", (source_span){0}));
    /* The params go first, so that the host sees them in their declared order. */
    for (int round = 0; round < 2; round++)
        VEC_EACH (module, &front->modules)
            VEC_EACH (declaration, &(*module)->declarations)
                if (((*declaration)->kind == DECLARATION_PARAM) == (round == 0))
                    check_declaration(&e, *declaration);
    return end(&e);
}

static void elaborate_body(elaborator *e, ast_declaration *declaration, bool is_watched)
{
    entry_elaborate(e, declaration, is_watched);
    if (e->failures)
        return;
    const call_check_vec own = checks_since(e, 0);
    for (int i = declaration->checks.count; i < own.count && !is_watched; i++)
        VEC_PUSH(e->front->memory, &declaration->checks, (ast_check){own.items[i].message, own.items[i].where});
    checks_finish(e);
    if (!e->failures && e->ranges.count > 0)
        *e->proc = *ranges_lower(e, e->proc);
}

static ir_proc *elaborate_proc(front_end *front, ast_declaration *declaration, bool is_watched)
{
    arena scratch = {0};
    elaborator e;
    ir_proc *proc = ir_proc_create(front->lasting, front->options, declaration->name->text, declaration->span);
    begin(&e, front, &scratch, proc);
    if (declaration->problem)
        error_problem(&e, declaration->problem);
    else if (declaration->derivation)
        proc = derived_elaborate(&e, declaration, is_watched);
    else
        elaborate_body(&e, declaration, is_watched);
    declaration->has_long_list = e.has_long_list;
    front->is_stopped |= !end(&e);
    if (e.failures || front->is_stopped || !proc)
        return NULL;
    proc->is_derived = declaration->derivation != NULL;
    if (!proc->is_derived)
        proc->min_levels = max_int(proc->min_levels, ir_find_min_levels(proc, &scratch));
    arena_free(&scratch);
    return e.has_derived_call ? derive_share_sweeps(front->lasting, proc) : proc;
}

ir_proc *program_elaborate_proc(front_end *front, ast_declaration *declaration, bool is_watched)
{
    if (!is_watched && declaration->elaborated)
        return declaration->elaborated;
    if (declaration->has_failed && front_error_count(front))
        return NULL;
    declaration->is_being_elaborated = true;
    front->derivation_depth++;
    ir_proc *proc = elaborate_proc(front, declaration, is_watched);
    front->derivation_depth--;
    declaration->is_being_elaborated = false;
    declaration->has_failed = !proc;
    if (!is_watched)
        declaration->elaborated = proc;
    return proc;
}

static ir_proc *lower_arrays(front_end *front, ir_proc *with_rules, arrays_fault *fault)
{
    ir_proc *proc = derive_drop_rules(front->lasting, with_rules);
    return arrays_are_used(proc) ? arrays_lower(front->lasting, proc, fault) : proc;
}

/* The first elaboration has said what the proc means, and what is wrong with it. This one says nothing. */
static ir_proc *elaborate_rolled(front_end *front, ast_declaration *declaration)
{
    const ir_proc *listed = declaration->elaborated;
    arena scratch = {0};
    elaborator e;
    ir_proc *proc = ir_proc_create(front->lasting, front->options, listed->name, listed->span);
    begin(&e, front, &scratch, proc);
    e.rolls_constants = proc->rolls_constants = true;
    const attempt trial = attempt_begin(&e);
    entry_elaborate(&e, declaration, false);
    const bool is_sound = attempt_discard(&e, trial) && !ranges_need_lists(&e, proc);
    if (is_sound && e.ranges.count > 0)
        *proc = *ranges_lower(&e, proc);
    arena_free(&scratch);
    proc->min_levels = listed->min_levels;
    proc->conditions = listed->conditions;
    proc->refusals = listed->refusals;
    return !is_sound ? NULL : e.has_derived_call ? derive_share_sweeps(front->lasting, proc) : proc;
}

static bool may_roll(const front_end *front, const ast_declaration *declaration)
{
    if (declaration->derivation || front->options->watched.count)
        return false;
    VEC_EACH (argument, &declaration->elaborated->arguments)
        for (int i = 0; i < argument->dims.count; i++)
            if (arrays_is_axis(argument, i, true) && !arrays_is_axis(argument, i, false))
                return true;
    return declaration->has_long_list;
}

ir_proc *program_roll_proc(front_end *front, ast_declaration *declaration)
{
    if (declaration->has_tried_rolling || !may_roll(front, declaration))
        return declaration->rolled;
    declaration->has_tried_rolling = true;
    ir_proc *proc = elaborate_rolled(front, declaration);
    const ir_proc *rolled = proc ? lower_arrays(front, proc, &(arrays_fault){0}) : NULL;
    const ir_proc *listed = rolled ? lower_arrays(front, declaration->elaborated, &(arrays_fault){0}) : NULL;
    if (listed && arrays_measure_code(rolled) < arrays_measure_code(listed)) {
        declaration->rolled = proc;
        proc->rolled = rolled;
    }
    return declaration->rolled;
}

/* Returns whether to go on to the next proc. */
static bool add_entry_point(front_end *front, ast_declaration *declaration)
{
    ir_proc *with_rules = program_elaborate_proc(front, declaration, front->options->watched.count > 0);
    if (!with_rules || front_error_count(front))
        return !front->is_stopped;
    arrays_fault fault = {0};
    ir_proc *proc = lower_arrays(front, with_rules, &fault);
    if (!proc) {
        const derive_fault placed = derive_array_fault(with_rules, fault);
        diag_error(front->diagnostics, placed.span, "%s", placed.message);
        diag_hint(front->diagnostics, "%s", placed.hint);
        return true;
    }
    const ir_proc *rolled = program_roll_proc(front, declaration);
    proc->rolled = rolled ? rolled->rolled : NULL;
    proc->with_rules = with_rules;
    proc->rolled_with_rules = rolled;
    proc->is_derived = with_rules->is_derived;
    VEC_PUSH(front->lasting, &front->program->procs, proc);
    return !front->is_stopped;
}

static bool is_chosen(front_end *front, const ast_declaration *declaration)
{
    const char *wanted = front->options->proc;
    return declaration->kind == DECLARATION_PROC &&
           (!wanted || declaration->name == names_intern(front, wanted, (int)strlen(wanted)));
}

static void refuse_unknown_proc(front_end *front)
{
    text names = {.memory = front->memory};
    const ast_module *root = front->modules.items[0];
    VEC_EACH (declaration, &root->declarations)
        if ((*declaration)->kind == DECLARATION_PROC)
            text_printf(&names, "%s'%s'", names.length ? ", " : "", (*declaration)->name->text);
    diag_error(front->diagnostics, (source_span){0}, "'%s' has no proc named '%s'", root->file->path,
               front->options->proc);
    diag_hint(front->diagnostics, names.length ? "its procs are %s" : "it has no proc at all%s", text_string(&names));
}

/* Nothing says which conditions of an unused function would be constant, so what stands under them only warns. */
static void warn_about_unused(front_end *front)
{
    int count = 0;
    VEC_EACH (module, &front->modules)
        VEC_EACH (declaration, &(*module)->declarations)
            VEC_EACH (problem, &(*declaration)->problems)
                if (!(*declaration)->is_reached && count++ < LIMIT_ERRORS)
                    resolve_show_problem(front, *problem, true);
}

void program_elaborate(front_end *front)
{
    derived_declare_requested(front);
    if (!check_top_level(front))
        return;
    bool has_proc = false;
    VEC_EACH (declaration, &front->modules.items[0]->declarations)
        if (is_chosen(front, *declaration)) {
            has_proc = true;
            if (!add_entry_point(front, *declaration))
                return;
        }
    if (front->options->proc && !has_proc)
        refuse_unknown_proc(front);
    if (!front_error_count(front))
        warn_about_unused(front);
}
