/* A CPU kernel's fields, buffers and tables, whatever its lanes hold. */
#include "emit/cpu/emitter.h"

bool cpu_is_profile(const kernel_emitter *emit, const plan_place *place)
{
    /* The kernel that writes a profile sees it as a field of its one column. */
    return place->kind == PLACE_ARGUMENT && !place->is_written &&
           emit->kernel->ir->arguments.items[place->argument].is_profile;
}

const char *cpu_place_stem(const kernel_emitter *emit, int index)
{
    const plan_place *place = &emit->kernel->places.items[index];
    return place->kind == PLACE_ARGUMENT
               ? names_of_component(&emit->kernel->ir->arguments.items[place->argument], place->component)
               : emit->value_names[place->value];
}

static void declare_buffers_in_fields(kernel_emitter *emit)
{
    for (int i = 1; i < emit->kernel->places.count; i++) {
        const plan_place *place = &emit->kernel->places.items[i];
        if (!place->home)
            continue;
        emit->place_names[i] = names_claim(&emit->scope, emit->value_names[place->value], "_buffer");
        text_line(emit->emit->out, "%s *const %s = %s; // which is free for it between two walks",
                  kernel_element_type(place->type), emit->place_names[i], emit->place_names[place->home]);
    }
}

void cpu_declare_places(cpu_kernel *cpu)
{
    kernel_emitter *emit = &cpu->common;
    const plan_kernel *kernel = emit->kernel;
    text *out = emit->emit->out;
    name_scope members = names_begin(emit->emit->memory);
    for (int i = 1; i < kernel->places.count; i++) {
        const plan_place *place = &kernel->places.items[i];
        const char *type = kernel_element_type(place->type);
        cpu->planes[i] = -1;
        if (place->components) {
            cpu_declare_array(cpu, i);
        } else if (cpu_is_profile(emit, place)) {
            emit->place_names[i] = kernel_param(emit, PARAM_FIELD, place->argument, 0);
        } else if (place->kind == PLACE_ARGUMENT) {
            cpu->planes[i] = cpu->plane_count++;
            emit->place_names[i] = names_claim(&emit->scope, cpu_place_stem(emit, i), "_plane");
            text_line(out, "%s%s *restrict %s = tile->planes[%d];", place->is_written ? "" : "const ", type,
                      emit->place_names[i], cpu->planes[i]);
        } else if (cpu_is_interleaved(place)) {
            emit->place_names[i] = names_claim(&members, emit->value_names[place->value], "");
        } else if (!place->home) {
            emit->place_names[i] = names_claim(&emit->scope, emit->value_names[place->value], "_buffer");
            text_line(out, "%s *const %s = fuse_%s_buffer(tile, %d);", type, emit->place_names[i],
                      place->kind == PLACE_COLUMN ? "column" : "level", place->slot);
            if (place->is_mask)
                text_line(out, "memset(%s, 0, (size_t)width);", emit->place_names[i]);
        }
    }
    declare_buffers_in_fields(emit);
    cpu_declare_interleaved(emit);
}

void cpu_print_prefetches(printer *print, const plan_prefetch_vec *prefetches)
{
    VEC_EACH (wanted, prefetches)
        (wanted->access                   ? cpu_prefetch_component
         : printer_has_level_lanes(print) ? cpu_prefetch_levels
                                          : cpu_prefetch_columns)(print, *wanted);
}

/* Those of a branch's statements are also made where it is skipped. */
void cpu_prefetch_before(printer *print, const plan_statement *statement)
{
    cpu_print_prefetches(print, &statement->prefetches);
    int inner_count = 0;
    VEC_EACH (inner, &statement->body)
        inner_count += inner->prefetches.count;
    if (inner_count == 0)
        return;
    const char *test = printer_test(print, statement->node, statement->is_negated);
    if (printer_is_plain_condition(print, statement->node))
        text_open(print->out, "if (!(%s)) {", test);
    else
        text_open(print->out, "if (!v_any(%s%s%s)) {", print->mask ? print->mask : "", print->mask ? " & " : "", test);
    VEC_EACH (inner, &statement->body)
        cpu_print_prefetches(print, &inner->prefetches);
    text_close(print->out, "}");
}

const char *cpu_profile_start(const kernel_emitter *emit, const plan_place *place)
{
    return kernel_profile_index(
        emit, place,
        arena_printf(emit->emit->memory, "fuse_stored_level(0, %s)", printer_level_count(place->location)));
}

const char *cpu_look_up_level(printer *print, const plan_node *node, const char *start, const char *level)
{
    const char *count = printer_level_count(print->kernel->places.items[node->place].location);
    return arena_printf(print->memory, "v_lookup_%s(&%s, (int64_t[]){%s}, 1, (vint[]){fuse_stored_levels(%s, %s)})",
                        ir_type_name(node->type), start, count, level, count);
}

/* The terms, and how many lanes hold points of their own: the others repeat a column. */
static const char *scattered_terms(const printer *print, const plan_node *node, const char *terms)
{
    const char *count = !printer_has_level_lanes(print) ? "tile->columns - c"
                        : ir_has_levels(node->location) ? "FUSE_LANES"
                                                        : "1";
    const char *lanes = print->mask ? print->mask : "v_bool(true)";
    const char *test =
        printer_level_test(print->memory, print->step->lowest, print->step->highest, node->location, node->offset);
    if (printer_has_level_lanes(print) && ir_has_levels(node->location))
        lanes = arena_printf(print->memory, "%s & fuse_lanes_in_column(%s, %s)", lanes,
                             printer_plus(print->memory, "k", node->offset), printer_level_count(node->location));
    else if (test)
        lanes = arena_printf(print->memory, "%s & v_bool(%s)", lanes, test);
    return arena_printf(print->memory, "v_select(%s, %s, v_real(0)), %s", lanes, terms, count);
}

/* The indices are single values: the same in every lane, or for the last one perhaps the first lane's. */
static const char *look_up_without_gather(printer *print, const plan_node *node, const char **indices)
{
    const kernel_emitter *emit = print->target;
    const ir_value *value = ir_get(print->ir, node->value);
    if (value->op == IR_PICK)
        return kernel_pick(emit, node->value, indices[0]);
    const char *table = kernel_param(emit, PARAM_FIELD, value->index, 0);
    const int last = node->operands.count - 1;
    if (print->dialect != DIALECT_VECTOR)
        return arena_printf(print->memory, "%s[%s]%s", table, kernel_table_offset(emit, value, indices, last + 1),
                            node->type == IR_BOOL ? " != 0" : "");
    return arena_printf(print->memory, "v_row_%s(%s, %s, %s, %s)", ir_type_name(node->type), table,
                        kernel_table_offset(emit, value, indices, last), kernel_table_extent(emit, value, last),
                        indices[last]);
}

const char *cpu_look_up(printer *print, const plan_node *node, const char **operands)
{
    if (print->dialect != DIALECT_VECTOR || plan_node_reads_row(print->body, node))
        return look_up_without_gather(print, node, operands);
    const kernel_emitter *emit = print->target;
    const ir_value *value = ir_get(print->ir, node->value);
    const bool is_pick = value->op == IR_PICK;
    text extents = {.memory = print->memory}, indices = {.memory = print->memory};
    const int rank = node->operands.count - (value->op == IR_SCATTER);
    for (int i = 0; i < rank; i++) {
        text_printf(&extents, "%s%s", i ? ", " : "",
                    is_pick ? arena_printf(print->memory, "%d", value->operand_count - 1)
                            : kernel_table_extent(emit, value, i));
        text_printf(&indices, "%s%s", i ? ", " : "", operands[i]);
    }
    if (value->op == IR_SCATTER)
        return arena_printf(print->memory, "v_scatter(%s, (int64_t[]){%s}, %d, (vint[]){%s}, %s)",
                            kernel_param(emit, PARAM_FIELD, value->index, 0), text_string(&extents), rank,
                            text_string(&indices), scattered_terms(print, node, operands[rank]));
    return arena_printf(print->memory, "v_lookup_%s(%s, (int64_t[]){%s}, %d, (vint[]){%s})", ir_type_name(node->type),
                        is_pick ? kernel_array(emit, node->value) : kernel_param(emit, PARAM_FIELD, value->index, 0),
                        text_string(&extents), node->operands.count, text_string(&indices));
}
