/* The parts of an emitted file that are the same for every target. */
#include "emit/print/print.h"

#include "emit/host/host.h"

void model_print_preamble(text *out, const ir_program *program, const char *how_to_build, const char *runtime_header)
{
    const config *options = program->options;
    text_line(out, "// Written by fusec " FUSE_VERSION " from %s. Edit that, not this.",
              text_for_comment(out->memory, source_file_name(program->sources.items[0])));
    text_line(out, "// Precision %s, --fp %s, layout %s, levels stored %s, %s geometry.",
              options->is_f32 ? "f32" : "f64", options->is_strict ? "strict" : "relaxed",
              options->is_level_fastest ? "level-fastest" : "column-fastest",
              options->is_top_down ? "top-down" : "bottom-up", options->is_flat ? "flat" : "terrain");
    text_line(
        out,
        "// k counts levels from the bottom, and face k lies below centre k. x_up1 is x at k + 1, x_down1 at k - 1.");
    text_line(out, "// Each statement stands under its source lines; an indented line is in the function that the one "
                   "above it calls.");
    if (!options->is_strict)
        text_line(out, "// x * inv_d * scale_d is x / d, with one reciprocal for many quotients; scale_d is 1 unless d "
                       "is extreme.");
    text_put(out, how_to_build);
    text_line(out, "#define FUSE_F32 %d", options->is_f32);
    text_line(out, "#define FUSE_LEVEL_FASTEST %d", options->is_level_fastest);
    text_line(out, "#define FUSE_TOP_DOWN %d", options->is_top_down);
    text_line(out, "#include \"%s.h\"", options->model);
    text_line(out, "#include \"%s\"", runtime_header);
    text_gap(out);
    text_line(out, "typedef fuse_real real;");
}

proc_emitter model_begin_proc(text *out, arena *memory, const ir_program *program, const plan_proc *plan)
{
    return (proc_emitter){out,
                          memory,
                          program,
                          plan,
                          names_of_values(memory, program, plan->ir, NULL),
                          ARENA_ARRAY(memory, const char *, plan->ir->values.count)};
}

static const char *host_uniform(printer *print, const ir_value *value)
{
    const proc_emitter *emit = print->target;
    if (value->op == IR_LEVELS)
        return "grid->levels";
    if (value->op == IR_TABLE_LEN)
        return arena_printf(print->memory, "(int32_t)fields->%s_len[%d]",
                            interface_argument_name(print->memory, &print->ir->arguments.items[value->index]),
                            value->part);
    const char *member = interface_param_member(print->memory, &emit->program->params.items[value->index], value->part);
    return arena_printf(print->memory, value->type == IR_BOOL ? "(params->%s != 0)" : "params->%s", member);
}

static const char *host_pick(printer *print, const plan_node *node, const char **operands)
{
    const char *array = names_claim(&print->scope, print->value_names[node->value], "_choices");
    text elements = {.memory = print->memory};
    for (int i = 1; i < node->operands.count; i++)
        text_printf(&elements, "%s%s", i > 1 ? ", " : "", operands[i]);
    text_line(print->out, "const %s %s[] = {%s};", printer_type(print->dialect, node->type), array,
              text_string(&elements));
    return arena_printf(print->memory, "%s[fuse_clamp_index(%s, %d)]", array, operands[0], node->operands.count - 1);
}

void model_print_host(proc_emitter *emit, printer_dialect dialect)
{
    static const printer_access access = {.uniform = host_uniform, .lookup = host_pick};
    const plan_body *body = &emit->plan->host;
    if (body->block.count == 0)
        return;
    name_scope scope = names_begin(emit->memory);
    printer print = {emit->out, emit->memory, emit->plan->ir,   dialect,
                     &access,   emit,         emit->host_names, .loop_count = NULL};
    text_gap(emit->out);
    printer_declare_constants(&print, body, &scope);
    printer_begin_body(&print, NULL, body, &scope);
    text_line(emit->out, "// What depends only on parameters is computed here, once.");
    printer_print_body(&print);
    for (int node = 1; node < body->nodes.count; node++)
        if (body->nodes.items[node].kind == NODE_EXPORT)
            emit->exports[body->nodes.items[node].value] = print.names[node];
}

void model_print_assertions(const proc_emitter *emit, printer_dialect dialect)
{
    const plan_proc *plan = emit->plan->assertions;
    if (!plan)
        return;
    proc_emitter own = model_begin_proc(emit->out, emit->memory, emit->program, plan);
    interface_open_assertions(emit->out, emit->plan->source);
    model_print_host(&own, dialect);
    VEC_EACH (condition, &plan->ir->stores) {
        text_line(emit->out, "if (!%s)", own.exports[condition->value]);
        text_line(emit->out, "    return fuse_refuse_call(ctx, %s);",
                  text_c_string(emit->memory, emit->plan->source->refusals.items[condition->component]));
    }
    text_line(emit->out, "return FUSE_OK;");
    text_close(emit->out, "}");
}

const char *model_kernel_name(arena *memory, const plan_proc *plan, int index)
{
    const char *name = arena_printf(memory, "%s_%s", interface_proc_name(memory, plan->source),
                                    plan_schedule_name(plan->kernels.items[index].schedule));
    return plan->kernels.count == 1 ? name : arena_printf(memory, "%s_%d_of_%d", name, index + 1, plan->kernels.count);
}

static void put_count(text *out, int count, const char *noun)
{
    if (count > 0)
        text_printf(out, ", %d %s%s", count, noun, count == 1 ? "" : "s");
}

const char *model_schedule_text(arena *memory, const plan_proc *plan, const plan_kernel *kernel)
{
    static const char *const schedules[2][4] = {
        {"pointwise: a thread per point", "tile: a block owns several columns", "march: a thread per column",
         "chunk: a thread per column, or per few levels of one"},
        {"pointwise: a SIMD lane per point", "", "march: a SIMD lane per column"}};
    int counts[STEP_END_LOOP + 1] = {0}, upward = 0, counted = 0, side_by_side = 0;
    VEC_EACH (step, &kernel->steps) {
        counts[step->kind]++;
        counted += step->kind == STEP_LOOP && step->loop;
        side_by_side += step->kind == STEP_LOOP && plan_step_shares_out_passes(kernel, step);
        upward += step->kind == STEP_MARCH && step->direction > 0;
    }
    text out = {.memory = memory};
    text_put(&out,
             kernel->has_level_lanes ? "march: a SIMD lane per level" : schedules[plan->target][kernel->schedule]);
    if (kernel->schedule == PLAN_POINTWISE || kernel->schedule == PLAN_CHUNK)
        return text_string(&out);
    put_count(&out, counts[STEP_PARALLEL] + counts[STEP_PROFILE], "parallel step");
    put_count(&out, upward, "upward walk");
    put_count(&out, counts[STEP_MARCH] - upward, "downward walk");
    put_count(&out, counts[STEP_LOOP] - counted, "sub-stepping loop");
    put_count(&out, counted - side_by_side, "counted loop");
    put_count(&out, side_by_side, "side-by-side loop");
    put_count(&out, kernel->slot_counts[PLACE_LEVELS] + kernel->wide_slot_counts[PLACE_LEVELS], "column-length buffer");
    return text_string(&out);
}

string_vec model_kernel_fields(arena *memory, const plan_kernel *kernel, bool written)
{
    int_vec indices = {0};
    VEC_EACH (place, &kernel->places)
        if (place->kind == PLACE_ARGUMENT && (written ? place->is_written : place->is_read))
            VEC_PUSH(memory, &indices, place->argument);
    VEC_EACH (value, &kernel->ir->values)
        if (value->op == (written ? IR_SCATTER : IR_TABLE))
            VEC_PUSH(memory, &indices, value->index);
    int_vec_sort(&indices);
    string_vec names = {0};
    VEC_EACH (index, &indices) {
        const ir_argument *argument = &kernel->ir->arguments.items[*index];
        if (index == indices.items || index[-1] != *index)
            VEC_PUSH(memory, &names,
                     argument->is_scratch ? arena_printf(memory, "scratch:%s", argument->name) : argument->name);
    }
    return names;
}
