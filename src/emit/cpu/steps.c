/* Prints the loops of a CPU kernel's steps: for each level, over vectors of columns; or for each column, over vectors
 * of levels. */
#include <stdlib.h>

#include "emit/cpu/emitter.h"
#include "emit/cpu/kept.h"
#include "emit/cpu/limits.h"

/* A section may store the mask for the next iteration, so those after the first take it from there. */
static void skip_finished_columns(cpu_kernel *emit, const plan_step *step, int section)
{
    text *out = emit->print.out;
    if (!step->mask)
        return;
    const char *mask = emit->common.place_names[step->mask];
    if (emit->common.kernel->has_level_lanes) {
        text_line(out, "if (!%s[c])", mask);
    } else {
        emit->print.mask = "is_running";
        const bool is_kept = step->body.sections.count > 0;
        if (section > 0)
            text_line(out, "const vbool is_running = was_running[vec];");
        else
            text_line(out, "const vbool is_running = %sv_load_bool(&%s[c]);", is_kept ? "was_running[vec] = " : "",
                      mask);
        text_line(out, "if (!v_any(is_running))");
    }
    text_line(out, "    continue;");
}

static const char *column_bounds(const cpu_kernel *emit, const plan_step *step)
{
    return plan_has_bands(emit->common.kernel, step) ? "strip; c < strip_end" : "0; c < width";
}

static void open_columns(cpu_kernel *emit, const plan_step *step)
{
    const bool has_bands = plan_has_bands(emit->common.kernel, step);
    text_open(emit->print.out, "for (int64_t c = %s; %s%s) {", column_bounds(emit, step),
              emit->common.kernel->has_level_lanes ? "c++"
              : has_bands                          ? "c = v_opaque(c + FUSE_LANES)"
                                                   : "c += FUSE_LANES",
              step->body.windows.count ? ", window++" : "");
    skip_finished_columns(emit, step, 0);
}

/* In a heavy body, tests of the level cost too little to pay for three copies of it. */
static void open_levels(cpu_kernel *emit, const plan_step *step)
{
    printer *print = &emit->print;
    const bool has_level_lanes = printer_has_level_lanes(print), has_bands = plan_has_bands(print->kernel, step);
    int lowest, highest;
    printer_find_inner_levels(step, &lowest, &highest);
    const bool has_ends = has_level_lanes || lowest > step->lowest || highest < step->highest;
    const bool has_copies = has_ends && plan_step_is_light(step);
    print->is_peeled = has_level_lanes || has_bands || has_copies;
    if (!print->is_peeled) {
        text_open(print->out, "%s {", printer_march_head(print->memory, step));
        return;
    }
    if (has_copies)
        text_line(print->out, "FUSE_PEEL_ENDS");
    const bool has_vectors = has_level_lanes && has_copies;
    const char *march = has_vectors ? "VECTORS" : has_bands ? "BANDS" : "MARCH";
    const char *stride = has_vectors || has_bands ? "" : has_level_lanes ? ", FUSE_LANES" : ", 1";
    text_open(print->out, "FUSE_%s_%s(%d, %d, %s, %s%s) {", march, step->direction > 0 ? "UP" : "DOWN", step->lowest,
              lowest, printer_plus(print->memory, "levels", highest),
              printer_plus(print->memory, "levels", step->highest), stride);
}

static void declare_windows(printer *print, const char *comment, const char *declarator)
{
    text_open(print->out, "struct { // %s", comment);
    VEC_EACH (window, &print->body->windows)
        text_line(print->out, "%s %s;", printer_type(DIALECT_VECTOR, print->body->nodes.items[*window].type),
                  printer_name(print, *window));
    text_close(print->out, declarator);
}

static void skip_unneeded(printer *print, int section)
{
    const int direction = printer_has_level_lanes(print) ? print->step->direction : 0;
    printer_skip_unneeded(print, direction < 0 ? "k - FUSE_LANES + 1" : "k", direction > 0 ? "k + FUSE_LANES - 1" : "k",
                          section == 0);
}

static void print_body(cpu_kernel *emit)
{
    skip_unneeded(&emit->print, 0);
    cpu_print_prefetches(&emit->print, &emit->print.body->prefetches);
    printer_print_body(&emit->print);
    text_close(emit->print.out, "}");
}

static bool uses_window(const plan_body *body, int section)
{
    VEC_EACH (statement, &body->sections.items[section].block)
        if (body->nodes.items[statement->node].kind == NODE_WINDOW)
            return true;
    return body->windows.count > 0 && section == body->sections.count - 1;
}

static void print_strips(cpu_kernel *emit, const plan_step *step)
{
    text *out = emit->print.out;
    cpu_kept kept = {0};
    text_open(out, "FUSE_EACH_STRIP {");
    for (int section = 0; section < step->body.sections.count; section++) {
        const plan_section *own = &step->body.sections.items[section];
        if (own->opens)
            text_open(out, "FUSE_REPEAT(fuse_%s_repeats) {", printer_name(&emit->print, own->opens));
        text_gap(out);
        cpu_declare_kept(&emit->print, &kept, section);
        text_open(out, "FUSE_SECTION {");
        if (uses_window(&step->body, section))
            text_line(out, "window = FUSE_WINDOW(c);");
        skip_finished_columns(emit, step, section);
        skip_unneeded(&emit->print, section);
        if (section == 0)
            cpu_print_prefetches(&emit->print, &emit->print.body->prefetches);
        printer_print_section(&emit->print, section);
        text_close(out, "}");
        if (own->closes)
            text_close(out, "}");
    }
    text_close(out, "}");
}

/* Those of a narrow tile can be registers. */
static bool has_local_windows(const cpu_kernel *emit, const plan_step *step)
{
    return plan_is_narrow(emit->common.kernel) && step->body.sections.count == 0;
}

static void print_columns(cpu_kernel *emit, const plan_step *step)
{
    if (step->body.sections.count > 0) {
        print_strips(emit, step);
        return;
    }
    if (step->body.windows.count > 0)
        text_line(emit->print.out, "window = %s;",
                  plan_has_bands(emit->common.kernel, step) ? "FUSE_WINDOW(strip)"
                  : has_local_windows(emit, step)           ? "windows"
                                                            : "tile->windows");
    open_columns(emit, step);
    print_body(emit);
}

static void print_march_of_columns(cpu_kernel *emit, const plan_step *step)
{
    text *out = emit->print.out;
    const char *comment = "what each vector of columns keeps from one level to the next";
    if (step->body.windows.count > 0 && has_local_windows(emit, step)) {
        declare_windows(&emit->print, comment, "} windows[FUSE_NARROW_VECTORS] = {0}, *window;");
    } else if (step->body.windows.count > 0) {
        declare_windows(&emit->print, comment, "} *restrict window = tile->windows;");
        text_line(out, "memset(window, 0, (size_t)width / FUSE_LANES * sizeof *window);");
    }
    if (step->limits.count > 0)
        cpu_find_tile_limits(&emit->print);
    open_levels(emit, step);
    if (step->limits.count > 0)
        cpu_skip_unneeded_level(&emit->print, column_bounds(emit, step));
    cpu_look_ahead(&emit->print);
    print_columns(emit, step);
    text_close(out, "}");
}

/* How far beyond a column the first lane of a load can be. */
static int farthest_level(const plan_step *step)
{
    int offset = 0;
    VEC_EACH (node, &step->body.nodes)
        offset = max_int(offset, node->kind == NODE_LOAD ? abs(node->offset) : 0);
    return offset + max_int(abs(step->lowest), abs(step->highest + 1));
}

static void print_march_of_levels(cpu_kernel *emit, const plan_step *step)
{
    int lowest, highest;
    printer_find_inner_levels(step, &lowest, &highest);
    const char *fewest_levels = "0";
    if (plan_step_is_light(step)) {
        fewest_levels = printer_plus(emit->print.memory, "FUSE_LANES", max_int(lowest - highest, 0));
        text_line(emit->print.out, "FUSE_PEEL_OUTER_COLUMNS");
    }
    text_open(emit->print.out, "FUSE_EACH_COLUMN(%d, %s) {", farthest_level(step), fewest_levels);
    skip_finished_columns(emit, step, 0);
    if (step->body.windows.count > 0)
        declare_windows(&emit->print, "the vector of levels before this one, whose last lane slides in",
                        "} window[1] = {0};");
    cpu_start_cursors(emit);
    open_levels(emit, step);
    cpu_move_cursors(emit);
    print_body(emit);
    text_close(emit->print.out, "}");
}

static void skip_column_unless(text *out, const char *test)
{
    text_line(out, "if (!%s)", test);
    text_line(out, "    continue;");
}

/* Each column takes all of the loop's steps before the next column starts, so its buffers stay in the nearest cache. */
static void open_passes(cpu_kernel *emit, const plan_step *head)
{
    printer *print = &emit->print;
    text_open(print->out, "for (int64_t c = 0; c < tile->columns; c++) { // the lanes hold passes of the loop");
    if (head->mask)
        skip_column_unless(print->out, arena_printf(print->memory, "%s[c]", emit->common.place_names[head->mask]));
    if (head->limits.count > 0) {
        printer single = *print;
        single.access = &cpu_pass_lanes;
        single.dialect = DIALECT_C;
        skip_column_unless(print->out, printer_is_needed(&single, NULL, NULL));
    }
    kernel_open_counted_loop(&emit->common, print, head, "FUSE_LANES", "");
    text_line(print->out, "const vbool is_pass = v_lt_int(v_lanes(), v_int(lanes));");
}

static void open_counted_loop(cpu_kernel *emit, const plan_step *head)
{
    kernel_begin_counted_loop(&emit->common, &emit->print, head);
    if (plan_step_shares_out_passes(emit->common.kernel, head))
        open_passes(emit, head);
    else
        kernel_open_counted_loop(&emit->common, &emit->print, head, NULL, "");
}

static void print_step_of_passes(cpu_kernel *emit, const plan_step *step)
{
    printer *print = &emit->print;
    const printer_access *of_columns = print->access;
    print->access = &cpu_pass_lanes;
    print->mask = "is_pass";
    text_open(print->out, "{");
    if (print->kernel->places.items[step->mask].is_wide) {
        print->mask = "is_running";
        text_line(print->out, "const vbool is_running = is_pass & v_load_bool(%s);",
                  emit->common.place_names[step->mask]);
    }
    if (step->body.windows.count > 0)
        declare_windows(print, "what the passes keep from one level to the next", "} window[1] = {0};");
    if (step->kind == STEP_MARCH)
        open_levels(emit, step);
    if (step->kind == STEP_MARCH && print->kernel->choice.cpu_prefetch)
        cpu_prefetch_rows(print);
    printer_print_body(print);
    if (step->kind == STEP_MARCH)
        text_close(print->out, "}");
    text_close(print->out, "}");
    print->access = of_columns;
}

void cpu_print_step(cpu_kernel *emit, const plan_step *step)
{
    text *out = emit->print.out;
    if (step->kind == STEP_END_LOOP) {
        text_close(out, "}");
        if (plan_step_shares_out_passes(emit->common.kernel, step))
            text_close(out, "}");
        return;
    }
    if (step->loop) {
        open_counted_loop(emit, step);
        return;
    }
    text_gap(out);
    if (step->kind == STEP_LOOP) {
        text_line(out, "// %s", printer_site_label(emit->print.memory, step->site));
        text_open(out,
                  step->is_side_by_side ? "while (v_any(is_pass & v_load_bool(%s))) {"
                                        : "while (fuse_any_column(%s, width)) {",
                  emit->common.place_names[step->mask]);
        return;
    }
    printer_begin_body(&emit->print, step, &step->body, &emit->common.scope);
    text_line(out, "// %s", kernel_step_title(step));
    if (step->is_side_by_side) {
        print_step_of_passes(emit, step);
        return;
    }
    const bool has_level_lanes = emit->common.kernel->has_level_lanes;
    const bool has_own_names =
        step->body.sections.count > 0 || step->limits.count > 0 || (step->body.windows.count > 0 && !has_level_lanes);
    if (has_own_names)
        text_open(out, "{");
    if (step->body.sections.count > 0)
        cpu_reserve_kept(&emit->print);
    if (step->kind == STEP_MARCH)
        (has_level_lanes ? print_march_of_levels : print_march_of_columns)(emit, step);
    else
        print_columns(emit, step);
    if (has_own_names)
        text_close(out, "}");
}
