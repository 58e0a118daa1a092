/* How a CPU kernel whose lanes are levels reaches memory. Its vector holds levels of column c, from k on. */
#include "emit/cpu/emitter.h"

/* The first stored value of column c. */
static const char *column_start(printer *print, const plan_node *node)
{
    if (plan_node_address(node))
        return cpu_array_column(print, node);
    const kernel_emitter *emit = print->target;
    const int index = node->place;
    const plan_place *place = &emit->kernel->places.items[index];
    arena *memory = emit->emit->memory;
    const char *offset = place->location == IR_FACE     ? "c * (levels + 1)"
                         : place->location == IR_CENTER ? "c * levels"
                                                        : "c";
    if (cpu_is_profile(emit, place))
        offset = cpu_profile_start(emit, place);
    return arena_printf(memory, "%s[%s]", emit->place_names[index], offset);
}

void cpu_prefetch_levels(printer *print, plan_prefetch wanted)
{
    text_line(print->out, "FUSE_PREFETCH_LEVELS(&%s);", column_start(print, &(plan_node){.place = wanted.place}));
}

static bool is_updated(const plan_place *place)
{
    return place->kind == PLACE_ARGUMENT && place->is_written;
}

void cpu_start_cursors(cpu_kernel *cpu)
{
    printer *print = &cpu->print;
    const plan_step *step = print->step;
    VEC_EACH (cursor, &step->body.cursors) {
        const plan_place *place = &print->kernel->places.items[cursor->place];
        const char *name = cpu->cursor_names[cursor->place] =
            names_claim(&print->scope, cpu_place_stem(&cpu->common, cursor->place), "_cursor");
        const char *first = step->direction > 0 ? arena_printf(print->memory, "%d", step->lowest + cursor->offset)
                                                : printer_plus(print->memory, "levels", step->highest + cursor->offset);
        text_line(print->out, "fuse_cursor %s = fuse_start_cursor(&%s, %s, %s, %s, %s);", name,
                  column_start(print, &(plan_node){.place = cursor->place}), first,
                  printer_level_count(place->location), cpu_is_profile(&cpu->common, place) ? "true" : "is_outer",
                  is_updated(place) ? "FUSE_LOADS | FUSE_STORES" : "FUSE_LOADS");
    }
}

void cpu_move_cursors(const cpu_kernel *cpu)
{
    const printer *print = &cpu->print;
    VEC_EACH (cursor, &print->body->cursors)
        text_line(print->out, "fuse_move_cursor(&%s, near_end, %s);", cpu->cursor_names[cursor->place],
                  printer_plus(print->memory, "k", cursor->offset));
}

/* A load in a branch may lie ahead of its field's cursor. */
static const char *load_from_cursor(const printer *print, const plan_node *node)
{
    const cpu_kernel *cpu = print->target;
    VEC_EACH (cursor, &print->body->cursors) {
        const int distance = print->step->direction * (cursor->offset - node->offset);
        if (cursor->place == node->place && distance >= 0)
            return arena_printf(print->memory, distance ? "FUSE_BEHIND(%s, %d)" : "%s.now",
                                cpu->cursor_names[node->place], distance);
    }
    return NULL;
}

static const char *load(printer *print, int index)
{
    const kernel_emitter *emit = print->target;
    const plan_node *node = &print->body->nodes.items[index];
    const char *slid = load_from_cursor(print, node);
    if (slid)
        return slid;
    const ir_location location = emit->kernel->places.items[node->place].location;
    if (!ir_has_levels(location))
        return printer_splat(print, node->type, column_start(print, node));
    const plan_place *place = &emit->kernel->places.items[node->place];
    const char *level = printer_plus(print->memory, "k", node->offset);
    if (is_updated(place) && node->type == IR_REAL)
        return arena_printf(print->memory, "fuse_load_updated_levels(near_end, is_outer, &%s, %s, %s)",
                            column_start(print, node), level, printer_level_count(location));
    return arena_printf(print->memory, "fuse_load_levels_%s(%s, &%s, %s, %s)", ir_type_name(node->type),
                        cpu_is_profile(emit, place) ? "near_end" : "near_end && is_outer", column_start(print, node),
                        level, printer_level_count(location));
}

static const char *gather(printer *print, const plan_node *node, const char *level)
{
    return cpu_look_up_level(print, node, column_start(print, node), level);
}

static void store(printer *print, const plan_node *node, const char *value)
{
    const char *to = column_start(print, node), *type = ir_type_name(node->type);
    const char *count = printer_level_count(node->location);
    if (node->end)
        text_line(print->out, "fuse_store_level_%s(near_end, &%s, k, %s, %s);", type, to,
                  node->end < 0 ? "0" : printer_plus(print->memory, "levels", -(node->location == IR_CENTER)), value);
    else if (ir_has_levels(node->location))
        text_line(print->out, "fuse_store_levels_%s(near_end, &%s, %s, %s, %s);", type, to,
                  printer_plus(print->memory, "k", node->offset), count, value);
    else
        text_line(print->out, "%s = fuse_lane_%s(%s, 0);", to, type, value);
}

const printer_access cpu_level_lanes = {kernel_uniform, cpu_look_up, load, gather, store, NULL};
