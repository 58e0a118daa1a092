/* How a CUDA kernel reaches fields, buffers and tables. */
#include "emit/cuda/emitter.h"

static const char *const location_words[] = {"", "surface", "centers", "faces"};

/* A march has its column to itself, and keeps that column's values in registers. */
static bool is_register(const plan_kernel *kernel, const plan_place *place)
{
    return place->kind == PLACE_COLUMN && kernel->schedule != PLAN_TILE;
}

static void declare_buffer(const kernel_emitter *emit, const plan_place *place, const char *name)
{
    text *out = emit->emit->out;
    const char *type = printer_type(DIALECT_CUDA, place->type);
    if (is_register(emit->kernel, place))
        text_line(out, "%s %s = %s;", type, name, place->type == IR_BOOL ? "false" : "0");
    else if (place->is_wide && place->kind == PLACE_COLUMN)
        text_line(out, "const auto %s = fuse_wide_column_buffer<%s>(tile, passes, %d, %d);", name, type,
                  emit->kernel->slot_counts[PLACE_COLUMN], place->slot);
    else if (place->is_wide)
        text_line(out, "const auto %s = fuse_wide_level_buffer<%s>(shape, tile, passes, %s, %d);", name, type,
                  kernel_level_slot(emit, NULL, false), place->slot);
    else if (place->is_in_record)
        text_line(out, "const auto %s = fuse_record_member<%s, %d>(shape, tile, %d);", name, type,
                  emit->kernel->record_bytes, place->slot);
    else if (place->kind == PLACE_COLUMN)
        text_line(out, "const auto %s = fuse_column_buffer<%s>(tile, %d);", name, type, place->slot);
    else if (place->kind == PLACE_PROFILE)
        text_line(out, "const auto %s = fuse_profile_buffer<%s>(shape, tile, %d);", name, type, place->slot);
    else if (place->components)
        text_line(out, "const auto %s = fuse_own_array<%s>(shape, tile, %s, %s);", name, type,
                  kernel_level_slot(emit, place, false),
                  plan_describe_launch(emit->kernel).has_level_lanes ? "true" : "false");
    else
        text_line(out, "const auto %s = fuse_level_buffer<%s>(shape, tile, %d, %s);", name, type, place->slot,
                  plan_describe_launch(emit->kernel).has_level_lanes ? "true" : "false");
    if (place->is_mask && !is_register(emit->kernel, place)) {
        text_line(out, "if (seat.own < %s)", cuda_mask_cells(place));
        text_line(out, "    %s(seat.own) = false;", name);
    }
}

static void declare_places(kernel_emitter *emit, plan_place_kind kind)
{
    const plan_kernel *kernel = emit->kernel;
    for (int i = 1; i < kernel->places.count; i++) {
        const plan_place *place = &kernel->places.items[i];
        if (place->kind != kind)
            continue;
        const ir_argument *argument = &kernel->ir->arguments.items[place->argument];
        const char *type = kernel_element_type(place->type);
        if (place->kind != PLACE_ARGUMENT) {
            emit->place_names[i] =
                names_claim(&emit->scope, emit->value_names[place->value], is_register(kernel, place) ? "" : "_buffer");
            declare_buffer(emit, place, emit->place_names[i]);
        } else if (argument->is_scratch) {
            emit->place_names[i] = names_claim(&emit->scope, argument->name, "_scratch");
            text_line(emit->emit->out, "%s%s *__restrict__ %s = fuse_scratch_field<%s>(shape, %d);",
                      place->is_written ? "" : "const ", type, emit->place_names[i], type,
                      emit->emit->plan->scratch_slots[place->argument]);
        } else {
            emit->place_names[i] = kernel_param(emit, PARAM_FIELD, place->argument, 0);
        }
    }
}

void cuda_declare_places(cuda_kernel *cuda)
{
    static const char *const contents[] = {
        [PLACE_LEVELS] = "Columns of values that a later step reads",
        [PLACE_COLUMN] = "One value per column",
        [PLACE_PROFILE] = "One value per level, for all columns",
    };
    const plan_kernel *kernel = cuda->common.kernel;
    for (plan_place_kind kind = PLACE_ARGUMENT; kind < PLACE_KIND_COUNT; kind++) {
        int count = 0;
        VEC_EACH (place, &kernel->places)
            count += place->kind == kind;
        const bool shares_slots =
            count > kernel->slot_counts[kind] && (kind != PLACE_COLUMN || kernel->schedule == PLAN_TILE);
        if (kind != PLACE_ARGUMENT && count > 0)
            text_line(cuda->common.emit->out, "// %s.%s", contents[kind],
                      shares_slots ? " Those with the same slot number are never live together." : "");
        declare_places(&cuda->common, kind);
    }
}

void cuda_compute_in_registers(cuda_kernel *cuda)
{
    printer *print = &cuda->print;
    VEC_EACH (store, &print->body->nodes) {
        const plan_place *place = &print->kernel->places.items[store->place];
        if (store->kind != NODE_STORE || !is_register(print->kernel, place) || place->is_phi || store->end)
            continue;
        const int index = store->operands.items[0];
        const plan_node *value = &print->body->nodes.items[index];
        if (!plan_node_is_expression(value) || value->value != place->value || print->is_inline[index] ||
            print->is_declared_early[index] || print->names[index])
            continue;
        print->names[index] = cuda->common.place_names[store->place];
        print->is_declared_early[index] = true;
    }
}

void cuda_declare_spilled(cuda_kernel *cuda)
{
    printer *print = &cuda->print;
    const plan_node *nodes = print->body->nodes.items;
    bool is_first = true;
    for (int i = 1; i < print->body->nodes.count; i++) {
        if (!nodes[i].spill_cell)
            continue;
        if (is_first)
            text_line(print->out, "// These values wait long for their uses, so they do it in shared memory.");
        is_first = false;
        text_line(print->out, "fuse_spilled %s(tile, %d, %d);", printer_name(print, i), nodes[i].spill_cell - 1,
                  print->kernel->spill_cells);
        print->is_inline[i] = false;
        print->is_declared_early[i] = true;
    }
    VEC_EACH (before_branch, &print->declared) {
        int kept = 0;
        VEC_EACH (node, before_branch)
            if (!nodes[*node].spill_cell)
                before_branch->items[kept++] = *node;
        before_branch->count = kept;
    }
}

void cuda_locate_column(const cuda_kernel *cuda, const plan_step *only, const char *column)
{
    const plan_kernel *kernel = cuda->common.kernel;
    bool is_used[IR_FACE + 1] = {0};
    const plan_step *last = only ? only : &VEC_LAST(&kernel->steps);
    for (const plan_step *step = only ? only : kernel->steps.items; step <= last; step++)
        for (int i = 1; i < step->body.nodes.count; i++) {
            const int index = step->body.nodes.items[i].place;
            const plan_place *place = &kernel->places.items[index];
            is_used[place->location] |=
                index && place->kind == PLACE_ARGUMENT && !kernel->ir->arguments.items[place->argument].is_profile;
        }
    for (ir_location location = IR_COLUMN; location <= IR_FACE; location++)
        if (is_used[location])
            text_line(cuda->common.emit->out, "const fuse_column %s = %s;", location_words[location],
                      column ? arena_printf(cuda->common.emit->memory, "fuse_locate(shape, %s, %s)", column,
                                            printer_level_count(location))
                             : "point.column");
}

static const char *array_index(const kernel_emitter *emit, const plan_place *place, const char *level,
                               const char *address)
{
    arena *memory = emit->emit->memory;
    const char *strides = plan_has_strides(emit->kernel->ir, place->argument)
                              ? kernel_param(emit, PARAM_STRIDES, place->argument, 0)
                              : NULL;
    if (emit->kernel->ir->arguments.items[place->argument].is_profile)
        return arena_printf(memory, "fuse_profile_at(%s, %s, %s, %s%s)", printer_level_count(place->location), level,
                            address, strides ? strides : "0", strides ? ".component" : "");
    return arena_printf(memory, "fuse_at(%s, %s, %s, %s%s%s)", location_words[place->location], level, address,
                        kernel_array_components(emit, place, false), strides ? ", " : "", strides ? strides : "");
}

/* A batch or a prefetch reaches it ahead of the body, where the body's variables do not exist. */
static const char *array_element(cuda_kernel *cuda, const plan_node *node, const char *level, bool is_load)
{
    const kernel_emitter *emit = &cuda->common;
    printer *print = &cuda->print;
    const plan_place *place = &emit->kernel->places.items[node->place];
    const int at = plan_node_address(node);
    const char *address = node->kind == NODE_LOAD && print->body->nodes.items[at].is_uniform
                              ? printer_written_out(print, at)
                              : printer_value(print, at, BINDS_ANY);
    const char *name = emit->place_names[node->place];
    level = ir_has_levels(place->location) ? level : "0";
    if (place->kind != PLACE_ARGUMENT)
        return arena_printf(print->memory, "%s(%s)%s(c, %s)", name, address, is_load ? ".get" : "", level);
    return arena_printf(print->memory, is_load && place->is_written ? "fuse_fresh(%s[%s])" : "%s[%s]", name,
                        array_index(emit, place, level, address));
}

static const char *field_index(const kernel_emitter *emit, const plan_place *place, const char *level)
{
    const ir_argument *argument = &emit->kernel->ir->arguments.items[place->argument];
    if (argument->is_profile)
        return kernel_profile_index(emit, place, level);
    text index = {.memory = emit->emit->memory};
    text_printf(&index, "fuse_at(%s, %s", location_words[place->location],
                ir_has_levels(place->location) ? level : "0");
    const bool has_strides = plan_has_strides(emit->kernel->ir, place->argument);
    if (argument->components > 1 || has_strides)
        text_printf(&index, ", %d, %d", place->component, argument->components);
    if (has_strides)
        text_printf(&index, ", %s", kernel_param(emit, PARAM_STRIDES, place->argument, 0));
    text_put(&index, ")");
    return text_string(&index);
}

static const char *element(const cuda_kernel *cuda, const plan_node *node, const char *level, bool is_load)
{
    const kernel_emitter *emit = &cuda->common;
    const int index = node->place;
    const plan_place *place = &emit->kernel->places.items[index];
    if (place->components)
        return array_element(cuda->print.target, node, level, is_load);
    const char *column = !place->is_wide ? "c"
                         : node->partner ? arena_printf(emit->emit->memory, "partner[%d].cell", node->partner - 1)
                                         : "cell";
    const char *name = emit->place_names[index], *method = is_load ? ".get" : "";
    arena *memory = emit->emit->memory;
    switch (place->kind) {
    case PLACE_ARGUMENT:
        return arena_printf(memory, is_load && place->is_written ? "fuse_fresh(%s[%s])" : "%s[%s]", name,
                            field_index(emit, place, level));
    case PLACE_LEVELS:
        return arena_printf(memory, "%s%s(%s, %s)", name, method, column, level);
    case PLACE_PROFILE:
        return arena_printf(memory, "%s%s(%s)", name, method, level);
    default:
        return is_register(emit->kernel, place) ? name : arena_printf(memory, "%s%s(%s)", name, method, column);
    }
}

const char *cuda_field_and_bottom(const cuda_kernel *cuda, int place)
{
    const kernel_emitter *emit = &cuda->common;
    return arena_printf(emit->emit->memory, "%s, %s", emit->place_names[place],
                        field_index(emit, &emit->kernel->places.items[place], "0"));
}

const char *cuda_element(const cuda_kernel *cuda, const plan_node *access, const char *level)
{
    return element(cuda, access, level, false);
}

/* The host may store any non-zero byte for true. */
static const char *as_value(const kernel_emitter *emit, ir_type type, const char *stored)
{
    return type == IR_BOOL ? arena_printf(emit->emit->memory, "%s != 0", stored) : stored;
}

const char *cuda_load_at(const cuda_kernel *cuda, const plan_node *node, int offset, int lowest, int highest)
{
    const kernel_emitter *emit = &cuda->common;
    arena *memory = emit->emit->memory;
    const plan_place *place = &emit->kernel->places.items[node->place];
    const char *level = printer_plus(memory, "k", offset);
    const char *test = printer_level_test(memory, lowest, highest, place->location, offset);
    /* Another thread of a tile may be writing the highest level. */
    const bool may_race =
        cuda->print.step->kind != STEP_MARCH && emit->kernel->schedule == PLAN_TILE && place->is_written;
    if (test && may_race)
        return arena_printf(memory, "%s ? %s : %s", test, as_value(emit, node->type, element(cuda, node, level, true)),
                            printer_zero(&cuda->print, node->type));
    if (test)
        level = arena_printf(memory, "fuse_within(%s, %s%s)", level, printer_level_count(place->location),
                             cuda->print.is_peeled ? ", near_end" : "");
    return as_value(emit, node->type, element(cuda, node, level, true));
}

static const char *relay_cell(const printer *print, const plan_node *node)
{
    const kernel_emitter *emit = print->target;
    return arena_printf(print->memory, "relay(%d /* %s */)", node->relay_slot - 1, emit->place_names[node->place]);
}

static const char *load(printer *print, int index)
{
    const cuda_kernel *cuda = print->target;
    const plan_node *node = &print->body->nodes.items[index];
    if (node->relay_slot)
        return relay_cell(print, node);
    if (cuda->batches && cuda->batches[index])
        return arena_printf(print->memory, "%s[slot]", cuda->batches[index]);
    return cuda_load_at(cuda, node, node->offset, print->step->lowest, print->step->highest);
}

static const char *gather(printer *print, const plan_node *node, const char *level)
{
    const kernel_emitter *emit = print->target;
    const char *count = printer_level_count(emit->kernel->places.items[node->place].location);
    if (node->op == IR_SELECT)
        return as_value(emit, node->type,
                        arena_printf(print->memory, "%s.beside(%s).get(c, fuse_within(k, %s))",
                                     emit->place_names[node->place], level, count));
    return as_value(
        emit, node->type,
        element(print->target, node, arena_printf(print->memory, "fuse_clamp_index(%s, %s)", level, count), true));
}

static void store(printer *print, const plan_node *node, const char *value)
{
    const kernel_emitter *emit = print->target;
    if (node->is_sum) {
        const char *sum = print->names[node - print->body->nodes.items];
        if (node->type == IR_INT || print->ir->options->is_strict)
            text_line(print->out, "%s = fuse_add%s(%s, %s);", sum, node->type == IR_INT ? "_int" : "", sum, value);
        else
            text_line(print->out, "%s = %s + (%s);", sum, sum, value);
        return;
    }
    if (print->names[node->operands.items[0]] == emit->place_names[node->place]) /* computed in place */
        return;
    if (node->relay_slot) {
        text_line(print->out, "%s = %s;", relay_cell(print, node), value);
        return;
    }
    const char *test = printer_store_test(print, node), *guard = ((const cuda_kernel *)print->target)->store_guard;
    if (node->partner)
        guard = arena_printf(print->memory, "partner[%d].exists", node->partner - 1);
    if (test && print->is_peeled)
        test = arena_printf(print->memory, node->end ? "near_end && %s" : "!near_end || (%s)", test);
    if (guard)
        test = test ? arena_printf(print->memory, "%s && %s", guard, test) : guard;
    if (test)
        text_line(print->out, "if (%s)", test);
    text_line(print->out, "%s%s = %s;", test ? "    " : "",
              element(print->target, node, printer_plus(print->memory, "k", node->offset), false), value);
}

static const char *term_within_column(const printer *print, const plan_node *scatter, const char *term)
{
    const char *test = printer_level_test(print->memory, print->step->lowest, print->step->highest, scatter->location,
                                          scatter->offset);
    return test ? arena_printf(print->memory, "%s ? %s : 0", test, term) : term;
}

static const char *lookup(printer *print, const plan_node *node, const char **operands)
{
    const kernel_emitter *emit = print->target;
    const ir_value *value = ir_get(print->ir, node->value);
    if (value->op == IR_PICK)
        return kernel_pick(emit, node->value, operands[0]);
    if (value->op == IR_TABLE && value->part == IR_BY_ROW)
        return as_value(emit, node->type,
                        arena_printf(print->memory, "fuse_in_row(%s, %s, %s, %s)",
                                     kernel_param(emit, PARAM_FIELD, value->index, 0), operands[0],
                                     kernel_table_extent(emit, value, 1), operands[1]));
    const int rank = node->operands.count - plan_node_is_scatter(node);
    const char *index = kernel_table_offset(emit, value, operands, rank);
    if (plan_node_is_scatter(node))
        return arena_printf(print->memory, "fuse_scatter(%s, %s, %s)", kernel_param(emit, PARAM_FIELD, value->index, 0),
                            index, term_within_column(print, node, operands[rank]));
    return as_value(emit, node->type,
                    arena_printf(print->memory, "%s[%s]", kernel_param(emit, PARAM_FIELD, value->index, 0), index));
}

/* A register is read in place, unless the step also sets it. */
static const char *variable(printer *print, const plan_node *node)
{
    const kernel_emitter *emit = print->target;
    const plan_place *place = &emit->kernel->places.items[node->place];
    const bool may_change = place->is_phi && print->step->kind == STEP_COLUMN;
    return is_register(emit->kernel, place) && !may_change ? emit->place_names[node->place] : NULL;
}

const printer_access cuda_access = {kernel_uniform, lookup, load, gather, store, variable};
