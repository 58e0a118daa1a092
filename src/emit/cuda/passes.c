/* The steps of a loop whose passes run side by side. `lane` counts those from the first of the group, and `cell` is
 * the place of a column and a pass in the wide buffers. runtime/cuda/passes.cuh gives each thread its share. */
#include "emit/cuda/emitter.h"

static const plan_place *mask_of(const cuda_kernel *emit, const plan_step *step)
{
    return &emit->common.kernel->places.items[step->mask];
}

void cuda_begin_passes(const cuda_kernel *emit)
{
    static const char *const orders[] = {"FUSE_COLUMN_LANES", "FUSE_LEVEL_LANES", "FUSE_PASS_LANES"};
    const plan_choice *choice = &emit->common.kernel->choice;
    text_line(emit->print.out, "const fuse_passes passes = fuse_begin_passes(shape, %s, /* one column */ %s);",
              orders[choice->lanes], choice->columns == 1 ? "true" : "false");
}

void cuda_open_passes(cuda_kernel *emit, const plan_step *head)
{
    printer *print = &emit->print;
    kernel_begin_counted_loop(&emit->common, print, head);
    if (head->limits.count > 0) {
        text_open(print->out, "{");
        text_line(print->out, "const int c = min(seat.own, tile.columns - 1);");
        text_line(print->out, "if (__syncthreads_or%s) // else no column needs the loop",
                  printer_is_needed(print, NULL, NULL));
    }
    emit->passes = head;
    emit->first_pass = kernel_open_counted_loop(&emit->common, print, head, "passes.count", "_first");
    text_line(print->out, "const fuse_share share = passes.of_points(shape, tile, lanes, /* jam */ %d);",
              emit->common.kernel->choice.jam);
}

static void print_counter(const cuda_kernel *emit)
{
    text_line(emit->print.out, "const int %s = %s + lane;", emit->common.counter_names[emit->passes->loop],
              emit->first_pass);
}

static void print_partners(cuda_kernel *emit)
{
    printer *print = &emit->print;
    const int jam = print->kernel->choice.jam;
    text_line(print->out, "const fuse_partners partner{passes, share, lanes};");
    for (int i = 1; i < jam; i++) {
        print->partner_counters[i] = names_claim(&print->scope, emit->common.counter_names[emit->passes->loop], "");
        text_line(print->out, "const int %s = %s + partner[%d].lane;", print->partner_counters[i], emit->first_pass,
                  i - 1);
    }
}

/* A column has many more threads than levels, so its centres and its faces can have different ones. */
const char *cuda_row_of_passes(const plan_step *step)
{
    return step->location == IR_FACE ? "fuse_here(seat.row)" : "shape.rows * passes.count - 1 - fuse_here(seat.row)";
}

/* Each point has a thread, which adds the passes' terms in their order. */
static void print_sums(cuda_kernel *emit, const plan_step *step)
{
    printer *print = &emit->print;
    text *out = print->out;
    cuda_open_columns(emit, step);
    text_line(out, "#pragma unroll 1");
    text_open(out, "for (int k = %s; k < %s; k += shape.rows * passes.count) {", cuda_row_of_passes(step),
              printer_level_count(step->location));
    for (int i = 1; i < step->body.nodes.count; i++)
        if (step->body.nodes.items[i].is_sum) {
            const plan_node *store = &step->body.nodes.items[i];
            const plan_place *sum = &print->kernel->places.items[store->place];
            print->names[i] = names_claim(&print->scope, print->value_names[sum->value], "_so_far");
            text_line(out, "%s %s = %s;", printer_type(DIALECT_CUDA, sum->type), print->names[i],
                      cuda_element(emit, store, "k"));
        }
    text_line(out, "#pragma unroll 4");
    text_open(out, "for (int lane = 0; lane < lanes; lane++) {");
    text_line(out, "const int cell = passes.cell(c, lane);");
    print_counter(emit);
    printer_print_body(print);
    text_close(out, "}");
    for (int i = 1; i < step->body.nodes.count; i++)
        if (step->body.nodes.items[i].is_sum)
            text_line(out, "%s = %s;", cuda_element(emit, &step->body.nodes.items[i], "k"), print->names[i]);
    text_close(out, "}");
    text_close(out, "}");
}

/* How many steps since the last barrier have a thread for each cell. */
static int turn_of(const plan_step *step)
{
    int turn = 0;
    while (plan_step_has_body(--step))
        turn += step->kind != STEP_PARALLEL && !step->adds_terms;
    return turn;
}

void cuda_print_passes(cuda_kernel *emit, const plan_step *step)
{
    text *out = emit->print.out;
    if (step->adds_terms) {
        print_sums(emit, step);
        return;
    }
    const char *is_running =
        step->mask ? arena_printf(emit->print.memory, " && %s(share.%s)", emit->common.place_names[step->mask],
                                  mask_of(emit, step)->is_wide ? "cell" : "c")
                   : "";
    const bool has_own_share = step->kind != STEP_PARALLEL || (emit->common.kernel->choice.jam > 1 && !step->is_jammed);
    if (has_own_share)
        text_open(out, "{");
    if (step->kind != STEP_PARALLEL)
        text_line(out, "const fuse_share share = passes.of_columns(tile, lanes, /* turn */ %d);", turn_of(step));
    else if (has_own_share)
        text_line(out, "const fuse_share share = passes.of_points(shape, tile, lanes, /* jam */ 1);");
    text_open(out, "if (share.exists%s) {", is_running);
    text_line(out, "const int c = share.c, lane = share.lane, cell = fuse_here(share.cell);");
    print_counter(emit);
    if (step->is_jammed)
        print_partners(emit);
    cuda_locate_column(emit, step, "tile.first + c");
    if (step->kind == STEP_PARALLEL)
        cuda_print_points(emit, step);
    else if (step->kind == STEP_MARCH)
        cuda_print_march(emit, step);
    else
        printer_print_body(&emit->print);
    text_close(out, "}");
    if (has_own_share)
        text_close(out, "}");
}
