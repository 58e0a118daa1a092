/* The arguments of an entry point become those of the IR: one for each field or table, in a struct or not. */
#include <string.h>

#include "arrays/arrays.h"
#include "front/elaborate/errors.h"
#include "front/elaborate/forms.h"
#include "front/elaborate/long_arrays.h"
#include "front/elaborate/results.h"
#include "front/elaborate/siblings.h"
#include "front/elaborate/values.h"

static void name_components(elaborator *e, const value *x, const char *name, const char ***next)
{
    if (x->kind != VALUE_ARRAY)
        *(*next)++ = name;
    for (int i = 0; x->kind == VALUE_ARRAY && i < x->count; i++)
        name_components(e, x->items[i], naming_part(e->proc->memory, name, x, i), next);
}

static void describe_components(elaborator *e, ir_argument *argument, value *shape)
{
    arena *memory = e->proc->memory;
    argument->components = value_leaves(shape);
    for (const value *row = shape; row->kind == VALUE_ARRAY; row = row->items[0]) {
        VEC_PUSH(memory, &argument->dims, row->count);
        VEC_PUSH(memory, &argument->dim_names, row->declaration ? row->declaration->name->text : NULL);
    }
    if (argument->dims.count) {
        const char **names = argument->component_names = ARENA_ARRAY(memory, const char *, argument->components);
        name_components(e, shape, argument->name, &names);
    }
}

int arguments_add(elaborator *e, const char *name, source_span span, ir_intent intent, value *shape)
{
    const cell *element = &value_element(shape)->single;
    ir_argument argument = {.name = name, span, intent, element->type, element->location};
    describe_components(e, &argument, shape);
    VEC_PUSH(e->proc->memory, &e->proc->arguments, argument);
    return e->proc->arguments.count - 1;
}

static const ir_extent *describe_extents(elaborator *e, const form *wanted)
{
    ir_extent *extents = ARENA_ARRAY(e->proc->memory, ir_extent, wanted->dims.count);
    for (int i = 0; i < wanted->dims.count; i++) {
        const ast_expr *written = wanted->annotation->dims.items[i];
        const ir_id length = wanted->lengths.items[i];
        if (wanted->dims.items[i])
            extents[i] =
                (ir_extent){IR_EXTENT_CONSTANT, wanted->dims.items[i],
                            .name = written->kind == EXPR_INT ? NULL : names_quote(e->proc->memory, written->span)};
        else if (length)
            extents[i] = (ir_extent){IR_EXTENT_TIED, .argument = ir_get(e->proc, length)->index,
                                     .dimension = ir_get(e->proc, length)->part};
        else
            extents[i] = (ir_extent){.kind = IR_EXTENT_FREE};
    }
    return extents;
}

static void name_dims(elaborator *e, ir_argument *argument, const form *wanted)
{
    for (int i = 0; i < wanted->labels.count; i++)
        VEC_PUSH(e->proc->memory, &argument->dim_names,
                 wanted->labels.items[i] ? wanted->labels.items[i]->name->text : NULL);
}

typedef struct {
    int argument, component;
} cursor;

static value *read_component(elaborator *e, value *const *leaves, void *context)
{
    cursor *next = context;
    const cell *blank = &leaves[0]->single;
    return value_plain(e, ir_field(e->proc, next->argument, next->component++), blank->type, blank->location);
}

static value *declare_table(elaborator *e, int number, const form *wanted)
{
    ir_argument *argument = &e->proc->arguments.items[number];
    argument->location = IR_SCALAR;
    argument->table_rank = wanted->dims.count;
    argument->components = 1;
    name_dims(e, argument, wanted);
    value *table = value_opaque(e, VALUE_TABLE, NULL, NULL, 0);
    table->argument = number;
    return table;
}

static value *declare_field(elaborator *e, int number, const form *wanted)
{
    ir_argument *argument = &e->proc->arguments.items[number];
    if (form_has_run_time_dims(wanted)) {
        argument->components = 1;
        VEC_EACH (dim, &wanted->dims) {
            VEC_PUSH(e->proc->memory, &argument->dims, *dim);
            argument->components *= max_int(*dim, 1);
        }
        name_dims(e, argument, wanted);
        return long_argument(e, number, frame_blank(e, &(form){wanted->annotation, .is_exact = true}),
                             wanted->labels.items);
    }
    value *blank = frame_blank(e, wanted);
    if (blank)
        describe_components(e, argument, blank);
    for (int i = 0; blank && i < argument->dims.count; i++)
        if (arrays_is_axis(argument, i, e->rolls_constants))
            return long_argument(e, number, blank, wanted->labels.items);
    if (!blank || argument->intent == IR_OUT || wanted->annotation->is_total)
        return blank;
    return value_map(e, &blank, 1, read_component, &(cursor){number, 0}, argument->span);
}

/* Within the proc, a total holds one column's term. */
static value *declare_total(elaborator *e, int number, const form *wanted)
{
    ir_argument *argument = &e->proc->arguments.items[number];
    argument->is_profile = argument->is_list = !form_has_run_time_dims(wanted);
    if (!(argument->is_profile ? declare_field(e, number, wanted) : declare_table(e, number, wanted)))
        return NULL;
    if (argument->intent == IR_OUT)
        return frame_blank(e, wanted);
    return form_fill(e, wanted, value_plain(e, ir_const(e->proc, IR_REAL, 0), IR_REAL, wanted->annotation->location));
}

/* A list of arguments, or of the members of one. */
typedef struct {
    const ast_declaration *owner;
    const char *name; /* of the struct; null for the proc's own list */
    ir_intent intent; /* of the struct */
    source_span span;
    int *numbers; /* the first IR argument of each */
} argument_list;

static bool check_member(elaborator *e, const argument_list *list, const ast_field *member, const char *name)
{
    const ast_annotation *annotation = member->annotation;
    if (!annotation || (annotation->location == IR_SCALAR && !annotation->dims.count && !annotation->structure)) {
        error_at(e, member->span,
                 "'%s' is part of an argument, so it must be a 'column', 'center' or 'face' field, or a table", name);
        error_note(e, list->span, "the argument is here");
        return error_hint(e, "write '%s: center', or keep single numbers in a 'param'", member->name->text);
    }
    if (list->intent != IR_IN && !annotation->structure &&
        (annotation->location == IR_SCALAR || annotation->is_profile)) {
        error_at(e, list->span, "'%s' is shared by all columns, so its struct can only be 'in'", name);
        return error_note(e, member->span, "it is declared here");
    }
    return true;
}

static int count_leaves(elaborator *e, const ast_field *field, int depth)
{
    const ast_declaration *structure = field->annotation ? field->annotation->structure : NULL;
    if (!structure)
        return 1;
    if (depth == LIMIT_BRACKETS)
        error_at(e, field->span, "the struct '%s' contains itself", structure->name->text);
    int count = depth == LIMIT_BRACKETS || !count_step(e, field->span) ? -1 : 0;
    for (int i = 0; i < structure->fields.count && count >= 0; i++) {
        const int own = count_leaves(e, &structure->fields.items[i], depth + 1);
        if (own >= 0 && count + own > LIMIT_ELEMENTS)
            error_limit(e, field->span, "the number of members of this argument", LIMIT_ELEMENTS);
        count = own < 0 || count + own > LIMIT_ELEMENTS ? -1 : count + own;
    }
    return count;
}

/* One more than there are fields. Null after an error. */
static int *number_fields(elaborator *e, const ast_declaration *owner, int first)
{
    int *numbers = ARENA_ARRAY(e->memory, int, owner->fields.count + 1);
    numbers[0] = first;
    for (int i = 0; i < owner->fields.count; i++) {
        const int count = count_leaves(e, &owner->fields.items[i], 0);
        if (count < 0)
            return NULL;
        numbers[i + 1] = numbers[i] + count;
    }
    return numbers;
}

static value *declare(elaborator *e, int position, void *context)
{
    const argument_list *list = context;
    const ast_field *field = &list->owner->fields.items[position];
    const ast_annotation *annotation = field->annotation;
    const char *name =
        list->name ? arena_printf(e->proc->memory, "%s.%s", list->name, field->name->text) : field->name->text;
    const ir_intent intent = list->name ? list->intent : field->intent;
    const source_span span = list->name ? list->span : field->span;
    const int number = list->numbers[position];
    form wanted;
    if (!form_evaluate(e, annotation, true, &wanted) || (list->name && !check_member(e, list, field, name)))
        return NULL;
    if (annotation->structure && annotation->dims.count) {
        error_at(e, annotation->span, "'%s' is an array of structs, which a host cannot pass", name);
        return error_hint(e, "give the dimensions to the members of '%s'", annotation->structure->name->text);
    }
    if (annotation->structure) {
        argument_list members = {annotation->structure, name, intent, span,
                                 number_fields(e, annotation->structure, number)};
        return members.numbers ? siblings_make_struct(e, annotation->structure, declare, &members) : NULL;
    }
    e->proc->arguments.items[number] = (ir_argument){name,
                                                     span,
                                                     intent,
                                                     annotation->has_type ? annotation->type : IR_REAL,
                                                     annotation->location,
                                                     annotation->is_profile,
                                                     .extents = describe_extents(e, &wanted),
                                                     .is_member = list->name != NULL};
    return annotation->is_total                ? declare_total(e, number, &wanted)
           : annotation->location == IR_SCALAR ? declare_table(e, number, &wanted)
                                               : declare_field(e, number, &wanted);
}

/* Files and most hosts write `sun.k` as `sun_k`. */
static void refuse_namesakes(elaborator *e)
{
    map numbers = {0};
    for (int i = IR_HEIGHTS; i < e->proc->arguments.count; i++) {
        const ir_argument *argument = &e->proc->arguments.items[i];
        const char *flat = spelling_flat(e->memory, argument->name);
        int *earlier = map_name_slot(e->memory, &numbers, flat);
        const ir_argument *other = *earlier ? &e->proc->arguments.items[*earlier - 1] : NULL;
        if (other && (other->is_member || argument->is_member)) {
            error_at(e, argument->span, "'%s' and '%s' would both be '%s' in a file", other->name, argument->name,
                     flat);
            error_hint(e, "rename one of them");
        }
        *earlier = i + 1;
    }
}

void arguments_declare(elaborator *e, const ast_declaration *proc)
{
    argument_list list = {proc, .numbers = number_fields(e, proc, IR_HEIGHTS + 1)};
    siblings arguments = siblings_begin(e, proc, declare, &list);
    while (list.numbers && e->proc->arguments.count < list.numbers[proc->fields.count])
        VEC_PUSH(e->proc->memory, &e->proc->arguments, (ir_argument){.name = ""});
    for (int i = 0; i < proc->fields.count; i++) {
        const ast_field *field = &proc->fields.items[i];
        value *x = list.numbers ? siblings_get(e, &arguments, i) : NULL;
        variable *declared = frame_declare(e, field->slot, field->name->text, field->span,
                                           field->intent == IR_IN ? ROLE_INPUT : ROLE_OUTPUT, x);
        declared->fixed = FIXED_ALL;
        declared->is_total = field->is_total;
        declared->is_added_to = field->is_total && field->intent == IR_INOUT;
        if (x && field->is_total && e->proc->arguments.items[list.numbers[i]].table_rank)
            declared->table = list.numbers[i];
    }
    if (!e->failures)
        refuse_namesakes(e);
}
