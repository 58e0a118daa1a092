/* How a CPU kernel reaches the components of long arrays. */
#include "emit/cpu/emitter.h"

void cpu_declare_array(cpu_kernel *cpu, int index)
{
    static const char *const locations[] = {"", "FUSE_ON_COLUMNS", "FUSE_ON_CENTERS", "FUSE_ON_FACES"};
    kernel_emitter *emit = &cpu->common;
    text *out = emit->emit->out;
    const plan_place *place = &emit->kernel->places.items[index];
    const char *name = emit->place_names[index] = names_claim(&emit->scope, emit->value_names[place->value], "_array");
    const char *location = locations[place->location], *components = kernel_array_components(emit, place, false);
    if (place->kind != PLACE_ARGUMENT) {
        text_line(out, "const fuse_long_array %s = fuse_own_array(tile, %s, %s, %s, /* level lanes */ %s);", name,
                  kernel_level_slot(emit, place, false), location, components,
                  emit->kernel->has_level_lanes ? "true" : "false");
        return;
    }
    const char *field = kernel_param(emit, PARAM_FIELD, place->argument, 0);
    const char *strides = plan_has_strides(emit->kernel->ir, place->argument)
                              ? kernel_param(emit, PARAM_STRIDES, place->argument, 0)
                              : "(fuse_strides){0, 0}";
    if (cpu_is_profile(emit, place))
        text_line(out, "const fuse_long_array %s = fuse_profile_array(tile, %s, %s, %s, %s);", name, field, location,
                  components, strides);
    else
        text_line(out, "const fuse_long_array %s = fuse_field_array(tile, %s, sizeof(%s), %s, %s, %s);", name, field,
                  kernel_element_type(place->type), location, components, strides);
}

/* The call, without its closing bracket. */
static const char *begin_access(printer *print, const plan_node *node, const char *verb, const char *level)
{
    const kernel_emitter *emit = print->target;
    const int address = plan_node_address(node);
    const bool is_shared = print->body->nodes.items[address].spread == SPREAD_NOT;
    const bool is_single = print->dialect != DIALECT_VECTOR;
    const char *form = is_single ? "one_" : print->step->is_side_by_side ? "passes_" : is_shared ? "" : "each_";
    const bool takes_one = is_single || (is_shared && !print->step->is_side_by_side);
    return arena_printf(print->memory, "v_%s_%s%s(%s, %s, %s, c", verb, form, ir_type_name(node->type),
                        emit->place_names[node->place],
                        (takes_one ? printer_single : printer_value)(print, address, BINDS_ANY),
                        ir_has_levels(emit->kernel->places.items[node->place].location) ? level : "0");
}

const char *cpu_read_array(printer *print, const plan_node *node, const char *level)
{
    return arena_printf(print->memory, "%s)", begin_access(print, node, "read", level));
}

const char *cpu_write_array(printer *print, const plan_node *node, const char *level, const char *value)
{
    const bool has_passes = print->step->is_side_by_side;
    if (print->step->mask && (!has_passes || print->kernel->places.items[print->step->mask].is_wide))
        value = cpu_where_running(print, node->type, value, cpu_read_array(print, node, level));
    return arena_printf(print->memory, "%s, %s%s);", begin_access(print, node, "write", level), value,
                        has_passes ? ", lanes" : "");
}

void cpu_prefetch_component(printer *print, plan_prefetch wanted)
{
    const kernel_emitter *emit = print->target;
    const plan_node *access = &print->body->nodes.items[wanted.access];
    const char *counter = emit->counter_names[wanted.loop];
    emit->counter_names[wanted.loop] = arena_printf(
        print->memory, "(%s)", printer_plus(print->memory, counter, ir_get(print->ir, wanted.loop)->index));
    const char *address = printer_written_out(print, plan_node_address(access));
    emit->counter_names[wanted.loop] = counter;
    text_line(print->out, "fuse_prefetch_%s(%s, sizeof(%s), %s, k, c);",
              plan_is_transposed(print->kernel) && print->kernel->places.items[wanted.place].kind == PLACE_ARGUMENT
                  ? "across"
                  : "component",
              emit->place_names[wanted.place], kernel_element_type(access->type), address);
}

const char *cpu_array_column(printer *print, const plan_node *node)
{
    const char *name = ((const kernel_emitter *)print->target)->place_names[node->place];
    return arena_printf(print->memory, "((%s *)%s.start)[fuse_array_column(%s, %s, c)]",
                        kernel_element_type(node->type), name, name,
                        printer_single(print, plan_node_address(node), BINDS_ANY));
}
