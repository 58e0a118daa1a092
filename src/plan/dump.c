/* The plan as text, for --dump=plan: each kernel's places and steps, and the nodes of each step in their order. */
#include "plan/data.h"

static void print_place(text *out, const plan_kernel *kernel, int index)
{
    static const char *const kinds[] = {
        [PLACE_LEVELS] = "levels", [PLACE_COLUMN] = "column", [PLACE_PROFILE] = "profile"};
    const plan_place *place = &kernel->places.items[index];
    const ir_argument *argument = &kernel->ir->arguments.items[place->argument];
    const char *name = ir_get(kernel->ir, place->value)->name;
    if (place->kind == PLACE_ARGUMENT && place->components)
        text_line(out, "@%d = array %s", index, argument->name);
    else if (place->kind == PLACE_ARGUMENT)
        text_line(out, "@%d = field %s", index,
                  argument->component_names ? argument->component_names[place->component] : argument->name);
    else if (place->home)
        text_line(out, "@%d = %s buffer in @%d%s%s", index, kinds[place->kind], place->home, name ? "  # " : "",
                  name ? name : "");
    else
        text_line(out, "@%d = %s buffer in slot %d%s%s", index, kinds[place->kind], place->slot, name ? "  # " : "",
                  name ? name : "");
}

static void print_node(text *out, const ir_proc *ir, const plan_node *node, int index)
{
    static const char *const kinds[] = {
        [NODE_UNIFORM] = "uniform", [NODE_LEVEL] = "level",   [NODE_EDGE] = "edge",
        [NODE_LOAD] = "load",       [NODE_GATHER] = "gather", [NODE_WINDOW] = "window",
        [NODE_STORE] = "store",     [NODE_EXPORT] = "export", [NODE_DISTANCE] = "distance",
    };
    const ir_value *value = ir_get(ir, node->value);
    text line = {.memory = out->memory};
    text_printf(&line, "n%d = %s", index, kinds[node->kind] ? kinds[node->kind] : ir_op_name(node->op));
    if (node->kind == NODE_UNIFORM && value->op == IR_CONST)
        text_printf(&line, " %g", value->number);
    if (node->place)
        text_printf(&line, " @%d", node->place);
    VEC_EACH (operand, &node->operands)
        text_printf(&line, " n%d", *operand);
    if (node->next)
        text_printf(&line, ", then n%d", node->next);
    if (node->kind == NODE_EDGE)
        text_printf(&line, node->end < 0 ? " k < %d" : " k >= levels%+d", node->offset);
    else if (node->kind == NODE_DISTANCE)
        text_printf(&line, " %d", node->offset);
    else if (node->offset)
        text_printf(&line, " at k%+d", node->offset);
    if (node->spill_cell)
        text_put(&line, ", spilled");
    text_line(out, "%s%s%s", text_string(&line), value->name ? "  # " : "", value->name ? value->name : "");
}

static void print_block(text *out, const ir_proc *ir, const plan_body *body, const plan_block *block)
{
    VEC_EACH (statement, block) {
        if (statement->is_branch)
            text_line(out, "if %sn%d", statement->is_negated ? "not " : "", statement->node);
        else
            print_node(out, ir, &body->nodes.items[statement->node], statement->node);
        out->indent++;
        print_block(out, ir, body, &statement->body);
        out->indent--;
    }
}

static void print_limits(text *out, const plan_step *step)
{
    static const char *const tests[] = {
        [LIMIT_HOLDS] = "", [LIMIT_FAILS] = "not ", [LIMIT_FROM] = ">= ", [LIMIT_UP_TO] = "<= "};
    VEC_EACH (limit, &step->limits) {
        const plan_node *known = &step->body.nodes.items[limit->node];
        const bool has_level = limit->kind == LIMIT_FROM || limit->kind == LIMIT_UP_TO;
        text_line(out, "needed only where %s%s%c%d", has_level ? arena_printf(out->memory, "k%+d ", limit->offset) : "",
                  tests[limit->kind], known->place ? '@' : '%', known->place ? known->place : known->value);
    }
}

static void print_step(text *out, const plan_kernel *kernel, const plan_step *step)
{
    if (step->kind == STEP_END_LOOP) {
        text_close(out, "}");
    } else if (step->kind == STEP_LOOP && step->loop) {
        text_open(out, "for each pass%s {", plan_step_shares_out_passes(kernel, step) ? ", side by side" : "");
        print_limits(out, step);
    } else if (step->kind == STEP_LOOP) {
        text_open(out, "while @%d {", step->mask);
    } else if (step->kind == STEP_BARRIER) {
        text_line(out, "barrier");
    } else {
        if (step->kind == STEP_COLUMN)
            text_open(out, "once per column {");
        else
            text_open(out, "%s, k from %d to levels%+d {",
                      step->kind == STEP_PROFILE    ? "for all columns"
                      : step->kind == STEP_PARALLEL ? "in parallel"
                      : step->direction > 0         ? "march up"
                                                    : "march down",
                      step->lowest, step->highest);
        print_limits(out, step);
        print_block(out, kernel->ir, &step->body, &step->body.block);
        text_close(out, "}");
    }
}

void plan_print(text *out, const plan_proc *plan)
{
    text_open(out, "plan of %s for %s {", plan->ir->name, plan->target == PLAN_CUDA ? "cuda" : "cpu");
    text_open(out, "host {");
    print_block(out, plan->ir, &plan->host, &plan->host.block);
    text_close(out, "}");
    VEC_EACH (kernel, &plan->kernels) {
        text_open(out, "kernel %d {", (int)(kernel - plan->kernels.items) + 1);
        for (int place = 1; place < kernel->places.count; place++)
            print_place(out, kernel, place);
        VEC_EACH (step, &kernel->steps)
            print_step(out, kernel, step);
        text_close(out, "}");
    }
    text_close(out, "}");
}
