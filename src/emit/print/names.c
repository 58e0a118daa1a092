#include "emit/print/names.h"

#include <ctype.h>
#include <string.h>

#include "base/base.h"

enum { LONGEST_DERIVED_NAME = 40 };

static const char *const emitter_words[] = {
    "arguments", "by",      "chunk",   "exactly_by", "is_cut",       "seat",   "batch",       "c",
    "call",      "centers", "column",  "ctx",        "faces",        "fields", "grid",        "in_shared",
    "k",         "vec",     "strip",   "strip_end",  "was_running",  "kernel", "kernels",     "levels",
    "lane",      "lanes",   "is_pass", "by_pass",    "by_column",    "more",   "near_end",    "parameters",
    "params",    "planes",  "point",   "proc",       "range",        "real",   "scratch",     "shape",
    "slot",      "status",  "stride",  "surface",    "tile",         "vbool",  "vint",        "vreal",
    "width",     "window",  "windows", "piece",      "piece_levels", "relay",  "relay_start", "passes",
    "share",     "partner", "cell",
};

name_scope names_begin(arena *memory)
{
    name_scope scope = {.memory = memory};
    for (int i = 0; i < COUNT_OF(emitter_words); i++)
        *map_name_slot(memory, &scope.taken, emitter_words[i]) = 1;
    return scope;
}

static bool is_taken(const name_scope *scope, const char *name)
{
    return scope && (map_find_name(&scope->taken, name) || is_taken(scope->outer, name));
}

static const char *as_identifier(arena *memory, const char *name, const char *suffix)
{
    text joined = {.memory = memory};
    for (const char *at = name; *at; at++)
        if (!strchr("] ", *at))
            text_append(&joined, strchr("[.,", *at) ? "_" : at, 1);
    text_put(&joined, suffix);
    const char *word = spelling_c(memory, text_string(&joined));
    static const char *const runtime_prefixes[] = {"fuse_", "FUSE_", "v_", "V_"};
    for (int i = 0; i < COUNT_OF(runtime_prefixes); i++)
        if (strncmp(word, runtime_prefixes[i], strlen(runtime_prefixes[i])) == 0 && word[strlen(word) - 1] != '_')
            return arena_printf(memory, "%s_", word);
    return word;
}

const char *names_claim(name_scope *scope, const char *name, const char *suffix)
{
    const char *word = as_identifier(scope->memory, name, suffix), *unique = word;
    const char *separator = word[strlen(word) - 1] == '_' ? "" : "_";
    while (is_taken(scope, unique)) {
        int *copies = map_name_slot(scope->memory, &scope->taken, word);
        *copies = max_int(*copies, 1) + 1;
        unique = arena_printf(scope->memory, "%s%s%d", word, separator, *copies);
    }
    *map_name_slot(scope->memory, &scope->taken, unique) = 1;
    return unique;
}

const char *names_of_component(const ir_argument *argument, int component)
{
    return argument->component_names ? argument->component_names[component] : argument->name;
}

static const char *name_of_leaf(arena *memory, const ir_program *program, const ir_proc *proc, const ir_value *value)
{
    switch (value->op) {
    case IR_FIELD:
        return names_of_component(&proc->arguments.items[value->index], value->part);
    case IR_PARAM: {
        const ir_param *param = &program->params.items[value->index];
        return param->dims.count ? arena_printf(memory, "%s[%d]", param->name, value->part) : param->name;
    }
    case IR_TABLE_LEN:
        return arena_printf(memory, "%s_length", proc->arguments.items[value->index].name);
    case IR_LEVELS:
        return "levels";
    case IR_LEVEL:
        return value->location == IR_FACE ? "k_face" : "k_center";
    case IR_CONST: {
        const bool is_small_and_whole =
            value->number >= 0 && value->number < 1000 && value->number == (int)value->number;
        return is_small_and_whole ? arena_printf(memory, "%d", (int)value->number) : NULL;
    }
    default:
        return NULL;
    }
}

/* The second of two members of one struct goes by its own name: `rain.b_plus_d`. */
static const char *without_shared_prefix(const char *name, const char *other)
{
    const char *rest = name;
    for (size_t i = 0; name[i] && name[i] == other[i]; i++)
        if (name[i] == '.')
            rest = name + i + 1;
    return rest;
}

static const char *name_of_pair(arena *memory, const ir_value *value, const char *a, const char *b)
{
    const char *word = ir_operations[value->op].word;
    const bool starts_with_one = strcmp(a, "1") == 0;
    if ((value->op == IR_DIV || value->op == IR_NEAR_QUOTIENT) && starts_with_one)
        return arena_printf(memory, "one_over_%s", b);
    if ((value->op == IR_MUL || value->op == IR_ROUNDED_PRODUCT) && value->operands[0] == value->operands[1])
        return arena_printf(memory, "%s_squared", a);
    const bool is_compound = strstr(a, "_plus_") || strstr(a, "_minus_") || strstr(b, "_plus_") ||
                             strstr(b, "_minus_") || strstr(b, "_times_") ||
                             strstr(b, "_over_"); /* would read ambiguously */
    if (!word || is_compound || (isdigit((unsigned char)*a) && !starts_with_one))
        return NULL;
    return arena_printf(memory, "%s_%s_%s", starts_with_one ? "one" : a, word, without_shared_prefix(b, a));
}

static const char *const role_endings[] = {"_case", "_choice", "_difference", "_factor", "_power", "_ratio", "_term"};

/* Null for a name that only says what it goes into, since more words on that would say nothing. */
static const char *name_of_operand(const ir_proc *proc, const ir_value *user, int operand, const char **names)
{
    const ir_id id = user->operands[operand];
    const ir_value *value = ir_get(proc, id);
    const ir_constant *label = names_find_constant(proc->options, user->site, user->op, value);
    if (label && label->name && label->number == value->number)
        return label->name;
    const char *ending = names[id] && value->op == IR_PARAM ? strrchr(names[id], '_') : NULL;
    for (int i = 0; ending && i < COUNT_OF(role_endings); i++)
        if (strcmp(ending, role_endings[i]) == 0)
            return NULL;
    return names[id];
}

static bool starts_with(const char *name, const char *start)
{
    return name && strncmp(name, start, strlen(start)) == 0;
}

/* A quotient that shares its reciprocal is `x * inv_d * scale_d`. */
static const char *name_of_product(arena *memory, const char *a, const char *b, bool is_by_number)
{
    if (starts_with(b, "inv_"))
        return arena_printf(memory, "%s_over_%s", a, b + strlen("inv_"));
    if (starts_with(b, "scale_") && strstr(a, "_over_"))
        return a;
    const bool is_sum = strstr(a, "_plus_") || strstr(a, "_minus_");
    return starts_with(b, "scale_") || (is_by_number && !b && !is_sum) ? arena_printf(memory, "scaled_%s", a) : NULL;
}

static const char *name_of_function(arena *memory, const ir_value *value, const char *a)
{
    if (value->op == IR_LOG_GIVEN || value->op == IR_LOG)
        return arena_printf(memory, "log_%s", a + (starts_with(a, "abs_") ? strlen("abs_") : 0));
    if (value->op == IR_RECIPROCAL)
        return arena_printf(memory, "inv_%s", a);
    const char *word = value->op == IR_POW_HALF ? "sqrt" : value->op == IR_NEG ? "minus" : ir_op_name(value->op);
    return value->operand_count == 1 && ir_is_pointwise(value->op) ? arena_printf(memory, "%s_%s", word, a) : NULL;
}

/* Such as `log_T`, `inv_dt` or `q_above_0`, where the operands have names. */
static const char *name_from_operands(arena *memory, const ir_proc *proc, const ir_value *value, const char **names)
{
    const char *a = name_of_operand(proc, value, 0, names);
    const char *b = value->operand_count == 2 ? name_of_operand(proc, value, 1, names) : NULL;
    if (value->op == IR_PHI && value->type == IR_INT)
        return "pass"; /* the counter of a column loop */
    if (!a)
        return NULL;
    if (value->op == IR_SHIFT || value->op == IR_RESULT || value->op == IR_COPY)
        return a;
    if (value->op == IR_BOTTOM || value->op == IR_TOP)
        return arena_printf(memory, "%s_%s", a, ir_op_name(value->op));
    if (value->op == IR_AT)
        return arena_printf(memory, "%s_%s", a, b && strcmp(b, "0") == 0 ? "bottom" : "at_level");
    if (!ir_is_pointwise(value->op))
        return NULL;
    if (value->op == IR_LOG_GIVEN || value->op == IR_RECIPROCAL || value->operand_count == 1)
        return name_of_function(memory, value, a);
    if (ir_op_has(value->op, IR_RANKS)) {
        const char *pair = b ? name_of_pair(memory, value, a, b) : NULL;
        return pair && strlen(pair) <= LONGEST_DERIVED_NAME
                   ? pair
                   : arena_printf(memory, "%s_is_%s", a, value->op == IR_LT || value->op == IR_LE ? "low" : "high");
    }
    const char *product = value->op == IR_MUL || value->op == IR_ROUNDED_PRODUCT
                              ? name_of_product(memory, a, b, ir_get(proc, value->operands[1])->op == IR_CONST)
                              : NULL;
    return product ? product : b ? name_of_pair(memory, value, a, b) : NULL;
}

static const char *role_word(const ir_value *value)
{
    if (value->type == IR_BOOL)
        return "case";
    switch (value->op) {
    case IR_MUL:
    case IR_ROUNDED_PRODUCT:
        return "factor";
    case IR_DIV:
    case IR_NEAR_QUOTIENT:
    case IR_QUOTIENT:
        return "ratio";
    case IR_POW:
    case IR_POW_FROM_LOG:
        return "power";
    case IR_SELECT:
        return "choice";
    case IR_SUB:
        return "difference";
    default:
        return "term";
    }
}

/* The rest are named after the first named value or output that they go into. */
static void name_after_users(arena *memory, const ir_proc *proc, const char **authors, const char **names)
{
    bool *has_role = ARENA_ARRAY(memory, bool, proc->values.count);
    const char **targets = ARENA_ARRAY(memory, const char *, proc->values.count);
    VEC_EACH (store, &proc->stores)
        targets[store->value] = names_of_component(&proc->arguments.items[store->argument], store->component);
    VEC_EACH (value, &proc->values)
        if (value->op == IR_LOOP && !names[value->operands[IR_LOOP_EXIT]])
            names[value->operands[IR_LOOP_EXIT]] = "is_done";
    for (ir_id id = proc->values.count - 1; id > 0; id--) {
        const ir_value *value = ir_get(proc, id);
        const char *target = authors[id] ? authors[id] : targets[id];
        has_role[id] = !names[id];
        if (!names[id])
            names[id] = value->op == IR_INDEX
                            ? "pass"
                            : arena_printf(memory, "%s_%s", target ? target : "next", role_word(value));
        for (int i = 0; i < value->operand_count && target; i++)
            targets[value->operands[i]] = target;
    }
    /* Now that its operand has a name, a function of it is better named after that. */
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        const char *name =
            has_role[id] && value->operand_count ? name_of_function(memory, value, names[value->operands[0]]) : NULL;
        names[id] = name && strlen(name) <= 2 * LONGEST_DERIVED_NAME ? name : names[id];
    }
}

/* The logarithm of a power is found from that of its base, and would otherwise be just another product. */
static void name_logarithms(arena *memory, const ir_proc *proc, const char **authors, const char **names)
{
    map powers = {0};
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        if (value->op == IR_POW_FROM_LOG)
            *map_pair_slot(memory, &powers, value->operands[1], value->operands[2]) = id;
        const ir_id power = value->op == IR_ROUNDED_PRODUCT && !authors[id]
                                ? *map_pair_slot(memory, &powers, value->operands[0], value->operands[1])
                                : 0;
        if (power)
            names[id] = arena_printf(memory, "log_%s", names[power]);
    }
}

static bool is_highest_level(const ir_proc *proc, const ir_value *value)
{
    const ir_value *less = value->op == IR_SUB ? ir_get(proc, value->operands[1]) : NULL;
    return less && less->op == IR_CONST && less->number == 1 && ir_get(proc, value->operands[0])->op == IR_LEVELS;
}

const char **names_of_values(arena *memory, const ir_program *program, const ir_proc *proc, const char **host_names)
{
    const char **names = ARENA_ARRAY(memory, const char *, proc->values.count),
               **authors = names_of_author(memory, proc);
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        if (value->op == IR_PARAM && host_names) {
            names[id] = host_names[value->index];
        } else if (is_highest_level(proc, value)) { /* which many lines share, so the name from one would mislead */
            names[id] = "highest_level";
        } else if (value->name && value->op != IR_FIELD) {
            names[id] = authors[id];
        } else if (value->index && (value->op == IR_ARRAY || value->op == IR_READ)) {
            names[id] = proc->arguments.items[value->index].name;
        } else if (value->operand_count == 0) {
            names[id] = name_of_leaf(memory, program, proc, value);
        } else {
            const char *derived = name_from_operands(memory, proc, value, names);
            names[id] = derived && strlen(derived) <= LONGEST_DERIVED_NAME ? derived : NULL;
        }
    }
    name_after_users(memory, proc, authors, names);
    name_logarithms(memory, proc, authors, names);
    return names;
}
