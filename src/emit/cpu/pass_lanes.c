/* How a CPU kernel reaches memory in a loop whose passes are in the lanes. It works on column c alone. What comes from
 * outside the loop is a single value, and a buffer of the loop's own has a vector for each level. */
#include "emit/cpu/emitter.h"

bool cpu_is_interleaved(const plan_place *place)
{
    return place->kind == PLACE_LEVELS && (place->is_wide || place->is_in_record);
}

static const char *layout_name(const plan_place *place)
{
    return place->is_wide ? "by_pass" : "by_column";
}

/* Returns whether the slot has a buffer of that layout. */
static bool declare_slot(kernel_emitter *emit, int slot, bool is_wide)
{
    text members = {.memory = emit->emit->memory};
    int count = 0;
    for (int i = 1; i < emit->kernel->places.count; i++) {
        const plan_place *place = &emit->kernel->places.items[i];
        if (!cpu_is_interleaved(place) || place->slot != slot || place->is_wide != is_wide)
            continue;
        text_printf(&members, "%s %s%s", count++ ? "," : kernel_element_type(place->type), emit->place_names[i],
                    is_wide ? "[FUSE_LANES]" : "");
    }
    if (count > 0)
        text_line(emit->emit->out, count > 1 ? "union { %s; };" : "%s;", text_string(&members));
    return count > 0;
}

void cpu_declare_interleaved(kernel_emitter *emit)
{
    for (int is_wide = 0; is_wide <= 1; is_wide++) {
        const plan_place *first = NULL;
        VEC_EACH (place, &emit->kernel->places)
            if (cpu_is_interleaved(place) && place->is_wide == is_wide && (!first || place->slot < first->slot))
                first = place;
        if (!first)
            continue;
        text_open(emit->emit->out, "struct { // %s",
                  is_wide ? "one level of the passes in the lanes" : "one point, as passes in the lanes read it");
        for (int slot = first->slot; declare_slot(emit, slot, is_wide);)
            slot++;
        text_close(emit->emit->out, arena_printf(emit->emit->memory, "} *const %s = fuse_level_buffer(tile, %d);",
                                                 layout_name(first), first->slot));
    }
}

const char *cpu_interleaved_step(const kernel_emitter *emit, int index)
{
    const plan_place *place = &emit->kernel->places.items[index];
    return arena_printf(emit->emit->memory, "FUSE_STEP(%s, %s)", layout_name(place), kernel_element_type(place->type));
}

const char *cpu_interleaved_element(const kernel_emitter *emit, int index, const char *level)
{
    const bool is_wide = emit->kernel->places.items[index].is_wide;
    return arena_printf(emit->emit->memory, is_wide ? "by_pass[%s].%s[0]" : "by_column[c * (levels + 1) + %s].%s",
                        level, emit->place_names[index]);
}

/* The rows of a large table are far apart, and a body is too long for a core to see the next level's loads by itself.
 */
void cpu_prefetch_rows(printer *print)
{
    enum { LEVELS_AHEAD = 3 };
    const kernel_emitter *emit = print->target;
    VEC_EACH (node, &print->body->nodes) {
        if (!plan_node_reads_row(print->body, node) || node->operands.count != 2 || node->loop)
            continue;
        const ir_value *look_up = ir_get(print->ir, node->value);
        const plan_node *row = &print->body->nodes.items[node->operands.items[0]];
        if (row->kind != NODE_LOAD || !print->kernel->places.items[row->place].is_in_record ||
            !print->body->nodes.items[node->operands.items[1]].is_uniform)
            continue;
        const char *level =
            arena_printf(print->memory, "fuse_clamp_index(%s, %s)",
                         printer_plus(print->memory, "k", row->offset + LEVELS_AHEAD * print->step->direction),
                         printer_level_count(row->location));
        text_line(print->out, "FUSE_PREFETCH_ROW(%s, %s, %s, %s);", kernel_param(emit, PARAM_FIELD, look_up->index, 0),
                  cpu_interleaved_element(emit, row->place, level), kernel_table_extent(emit, look_up, 1),
                  printer_written_out(print, node->operands.items[1]));
    }
}

static const char *stride_of(const printer *print, const plan_node *node)
{
    const plan_place *place = &print->kernel->places.items[node->place];
    return cpu_is_interleaved(place)       ? cpu_interleaved_step(print->target, node->place)
           : place->kind == PLACE_ARGUMENT ? "stride"
                                           : "width";
}

static const char *element(const printer *print, const plan_node *node, const char *level)
{
    const kernel_emitter *emit = print->target;
    const plan_place *place = &emit->kernel->places.items[node->place];
    const char *name = emit->place_names[node->place];
    if (cpu_is_profile(emit, place))
        return arena_printf(print->memory, "%s[%s]", name, kernel_profile_index(emit, place, level));
    if (cpu_is_interleaved(place))
        return cpu_interleaved_element(emit, node->place, level);
    if (!ir_has_levels(place->location))
        return arena_printf(print->memory, "%s[%s]", name, place->is_wide ? "0" : "c");
    return arena_printf(print->memory, "%s[%s * %s + c]", name, level, stride_of(print, node));
}

static const char *load(printer *print, int index)
{
    const plan_node *node = &print->body->nodes.items[index];
    const plan_place *place = &print->kernel->places.items[node->place];
    if (place->components)
        return cpu_read_array(print, node, cpu_nearest_level(print, node, place->location));
    const char *from = element(print, node, cpu_nearest_level(print, node, place->location));
    return place->is_wide ? arena_printf(print->memory, "v_load_%s(&%s)", ir_type_name(node->type), from) : from;
}

static const char *gather(printer *print, const plan_node *node, const char *level)
{
    const plan_place *place = &print->kernel->places.items[node->place];
    if (cpu_is_profile(print->target, place))
        return cpu_column_lanes.gather(print, node, level);
    return arena_printf(print->memory, "v_%s_%s(&%s, %s, fuse_clamp_indices(%s, %s))",
                        place->is_wide ? "gather" : "levels", ir_type_name(node->type), element(print, node, "0"),
                        stride_of(print, node), level, printer_level_count(place->location));
}

static void store(printer *print, const plan_node *node, const char *value)
{
    const plan_place *place = &print->kernel->places.items[node->place];
    if (place->components) {
        cpu_print_store(print, node, cpu_write_array(print, node, cpu_level_of(print, node), value));
        return;
    }
    const char *to = element(print, node, cpu_level_of(print, node)), *type = ir_type_name(node->type);
    if (place->is_phi && print->kernel->places.items[print->step->mask].is_wide)
        value = cpu_where_running(print, node->type, value, arena_printf(print->memory, "v_load_%s(&%s)", type, to));
    cpu_print_store(print, node,
                    node->is_sum
                        ? arena_printf(print->memory, "%s = v_add_in_order_%s(%s, %s, lanes);", to, type, to, value)
                        : arena_printf(print->memory, "v_store_%s(&%s, %s);", type, to, value));
}

const printer_access cpu_pass_lanes = {kernel_uniform, cpu_look_up, load, gather, store, NULL};
