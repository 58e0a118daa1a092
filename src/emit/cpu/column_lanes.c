/* How a CPU kernel whose lanes are columns reaches memory. Its vector holds columns c to c + FUSE_LANES - 1. */
#include "emit/cpu/emitter.h"

static const char *stride_of(const plan_place *place)
{
    return place->kind == PLACE_ARGUMENT || place->home ? "stride" : "width";
}

/* For a buffer that lies by column, also how far apart the lanes are. */
static const char *address(const kernel_emitter *emit, int index, const char *level)
{
    const plan_place *place = &emit->kernel->places.items[index];
    if (place->is_in_record)
        return arena_printf(emit->emit->memory, "&%s, (levels + 1) * %s", cpu_interleaved_element(emit, index, level),
                            cpu_interleaved_step(emit, index));
    if (!ir_has_levels(place->location))
        return arena_printf(emit->emit->memory, "&%s[c]", emit->place_names[index]);
    return arena_printf(emit->emit->memory, "&%s[%s * %s + c]", emit->place_names[index], level, stride_of(place));
}

static const char *access_suffix(const printer *print, const plan_node *node)
{
    return arena_printf(print->memory, "%s%s", print->kernel->places.items[node->place].is_in_record ? "apart_" : "",
                        ir_type_name(node->type));
}

const char *cpu_level_of(const printer *print, const plan_node *node)
{
    return node->offset ? arena_printf(print->memory, "(%s)", printer_plus(print->memory, "k", node->offset)) : "k";
}

/* Outside the column any value will do, and the nearest level needs no branch. */
const char *cpu_nearest_level(const printer *print, const plan_node *node, ir_location location)
{
    if (!ir_has_levels(location))
        return "0"; /* a scalar argument is a profile of one value, and may be read where there is no k */
    if (!printer_level_test(print->memory, print->step->lowest, print->step->highest, location, node->offset))
        return cpu_level_of(print, node);
    return arena_printf(print->memory, "%s%s, %s)",
                        print->is_peeled ? "fuse_nearest_level(near_end, " : "fuse_clamp_index(",
                        printer_plus(print->memory, "k", node->offset), printer_level_count(location));
}

void cpu_prefetch_columns(printer *print, plan_prefetch wanted)
{
    const cpu_kernel *cpu = print->target;
    const int plane = cpu->planes[wanted.place];
    if (plan_is_transposed(print->kernel))
        text_line(print->out, "FUSE_PREFETCH_NEXT_TILE(%d, %s);", plane, cpu->common.place_names[wanted.place]);
    else
        text_line(print->out, "FUSE_PREFETCH(%d, %s, %s, %s);", plane, cpu->common.place_names[wanted.place],
                  printer_plus(print->memory, "k", wanted.offset),
                  print->step->head_start                      ? "width"
                  : plan_has_bands(print->kernel, print->step) ? "strip"
                                                               : "c");
}

static const char *levels_above_lowest(const printer *print, const plan_step *step)
{
    return printer_plus(print->memory, "k", -step->lowest);
}

static const char *levels_below_highest(const printer *print, const plan_step *step)
{
    return printer_plus(print->memory, "levels - k", step->highest);
}

void cpu_look_ahead(printer *print)
{
    const plan_step *step = print->step, *first = print->kernel->steps.items;
    const bool is_upward = step->direction > 0;
    if (step->has_streams)
        text_line(print->out, "const fuse_ahead fuse_lead = fuse_look_ahead(tile, %d, %s, %s);", step->direction,
                  (is_upward ? levels_below_highest : levels_above_lowest)(print, step),
                  printer_plus(print->memory, "levels", step->highest - step->lowest + 1));
    if (!step->head_start)
        return;
    while (!first->has_streams)
        first++;
    text_line(print->out, "const fuse_ahead fuse_lead = fuse_look_to_next_tile(tile, %d, %s, %s);", first->direction,
              first->direction > 0 ? printer_plus(print->memory, "-k", first->lowest)
                                   : levels_below_highest(print, first),
              (is_upward ? levels_above_lowest : levels_below_highest)(print, step));
}

static const char *load(printer *print, int index)
{
    const kernel_emitter *emit = print->target;
    const plan_node *node = &print->body->nodes.items[index];
    const plan_place *place = &emit->kernel->places.items[node->place];
    const char *level = cpu_nearest_level(print, node, place->location);
    if (place->components)
        return cpu_read_array(print, node, level);
    if (cpu_is_profile(emit, place))
        return printer_splat(print, node->type,
                             arena_printf(print->memory, "%s[%s]", emit->place_names[node->place],
                                          kernel_profile_index(emit, place, level)));
    return arena_printf(print->memory, "v_load_%s(%s)", access_suffix(print, node), address(emit, node->place, level));
}

static const char *gather(printer *print, const plan_node *node, const char *level)
{
    const kernel_emitter *emit = print->target;
    const plan_place *place = &emit->kernel->places.items[node->place];
    const char *name = emit->place_names[node->place];
    if (cpu_is_profile(emit, place))
        return cpu_look_up_level(print, node,
                                 arena_printf(print->memory, "%s[%s]", name, cpu_profile_start(emit, place)), level);
    return arena_printf(print->memory, "v_gather_%s(&%s[c], %s, fuse_clamp_indices(%s, %s))", ir_type_name(node->type),
                        name, stride_of(place), level, printer_level_count(place->location));
}

void cpu_print_store(printer *print, const plan_node *node, const char *statement)
{
    const char *test = printer_store_test(print, node);
    if (test && print->is_peeled)
        text_line(print->out, node->end ? "if (near_end && %s)" : "if (!near_end || (%s))", test);
    else if (test)
        text_line(print->out, "if (%s)", test);
    text_line(print->out, "%s%s", test ? "    " : "", statement);
}

const char *cpu_where_running(const printer *print, ir_type type, const char *value, const char *otherwise)
{
    return arena_printf(print->memory, "v_select%s%s(is_running, %s, %s)", type == IR_REAL ? "" : "_",
                        type == IR_REAL ? "" : ir_type_name(type), value, otherwise);
}

static void store(printer *print, const plan_node *node, const char *value)
{
    const kernel_emitter *emit = print->target;
    if (plan_node_address(node)) {
        cpu_print_store(print, node, cpu_write_array(print, node, cpu_level_of(print, node), value));
        return;
    }
    const char *type = access_suffix(print, node), *to = address(emit, node->place, cpu_level_of(print, node));
    if (emit->kernel->places.items[node->place].is_phi && print->step->mask)
        value = cpu_where_running(print, node->type, value, arena_printf(print->memory, "v_load_%s(%s)", type, to));
    cpu_print_store(print, node, arena_printf(print->memory, "v_store_%s(%s, %s);", type, to, value));
}

const printer_access cpu_column_lanes = {kernel_uniform, cpu_look_up, load, gather, store, NULL};
