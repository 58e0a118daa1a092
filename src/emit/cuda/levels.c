/* A thread's loops over levels. A batch issues the loads of several levels before it uses any, since a warp waits for
 * its loads together. Its levels are then unrolled with no branch between them, so that ptxas can overlap their work;
 * the last batch runs past the column's end, where it stores nothing. */
#include "emit/cuda/emitter.h"
#include "emit/cuda/limits.h"

enum { FAR_BEYOND = 1 << 20 };

typedef struct {
    cuda_kernel *emit;
    plan_step step;     /* with the range that k really takes */
    const char *stride; /* from one level of a batch to the next, as C's loops write it */
    const char *rows;   /* that many levels, in a parallel step */
} batched_step;

static void declare_windows(cuda_kernel *emit)
{
    printer *print = &emit->print;
    if (print->body->windows.count > 0)
        text_line(print->out, "// Windows: values that pass from one level to the next.");
    VEC_EACH (window, &print->body->windows) {
        const ir_type type = print->body->nodes.items[*window].type;
        const int start = print->body->nodes.items[*window].start;
        if (!print->body->nodes.items[*window].spill_cell)
            text_line(print->out, "%s %s = %s;", printer_type(DIALECT_CUDA, type), printer_name(print, *window),
                      start ? printer_written_out(print, start) : printer_zero(print, type));
    }
}

bool cuda_is_level_load(const printer *print, int index)
{
    const plan_node *node = &print->body->nodes.items[index];
    const int address = plan_node_address(node);
    return node->kind == NODE_LOAD && ir_has_levels(node->location) && print->uses[index] > 0 &&
           (!address || print->body->nodes.items[address].is_uniform);
}

/* Returns the arrays, by node. */
static const char **declare_arrays(const batched_step *batch, const char *suffix)
{
    printer *print = &batch->emit->print;
    const char **arrays = ARENA_ARRAY(print->memory, const char *, print->body->nodes.count);
    for (int i = 1; i < print->body->nodes.count; i++) {
        const plan_node *node = &print->body->nodes.items[i];
        if (!cuda_is_level_load(print, i))
            continue;
        arrays[i] = names_claim(&print->scope, print->value_names[node->value], suffix);
        text_line(print->out, "%s %s[%d];", printer_type(DIALECT_CUDA, node->type), arrays[i], batch->step.batch);
    }
    return arrays;
}

static void open_slots(const batched_step *batch, const char *first)
{
    text *out = batch->emit->print.out;
    text_line(out, "#pragma unroll");
    text_open(out, "for (int slot = 0, k = %s; slot < %d; slot++, %s) {", first, batch->step.batch, batch->stride);
}

/* Opens the branch for that many batches, from the present one on. */
static void open_if_needed(const batched_step *batch, int count)
{
    printer *print = &batch->emit->print;
    const int span = count * batch->step.batch - 1;
    const bool is_down = !batch->rows && batch->step.direction < 0;
    const char *last = batch->rows ? arena_printf(print->memory, "batch + %d * %s", span, batch->rows)
                                   : printer_plus(print->memory, "batch", is_down ? -span : span);
    cuda_open_if_needed(print, is_down ? last : "batch", is_down ? "batch" : last);
}

/* Fills the arrays from level `first` on. What they held moves to `older`, unless that is null. */
static void print_loads(const batched_step *batch, const char *first, const char **arrays, const char **older)
{
    const printer *print = &batch->emit->print;
    open_slots(batch, first);
    for (int i = 1; i < print->body->nodes.count; i++) {
        const plan_node *node = &print->body->nodes.items[i];
        if (arrays[i] && older)
            text_line(print->out, "%s[slot] = %s[slot];", older[i], arrays[i]);
        if (arrays[i])
            text_line(print->out, "%s[slot] = %s;", arrays[i],
                      cuda_load_at(batch->emit, node, node->offset, batch->step.lowest, batch->step.highest));
    }
    text_close(print->out, "}");
}

/* With `ahead`, the present batch comes from there, and the next is loaded in its place. */
static void print_needed_loads(const batched_step *batch, const char **arrays, const char **ahead)
{
    printer *print = &batch->emit->print;
    open_if_needed(batch, ahead ? 2 : 1);
    if (ahead)
        print_loads(batch, printer_plus(print->memory, "batch", batch->step.direction * batch->step.batch), ahead,
                    arrays);
    else
        print_loads(batch, "batch", arrays, NULL);
    cuda_close_if_needed(print);
}

/* `peeling` is the line that has nvcc compile the work twice, or null. */
static void print_work(const batched_step *batch, const char **arrays, const char *peeling)
{
    cuda_kernel *emit = batch->emit;
    const plan_step *whole = emit->print.step;
    emit->print.step = &batch->step;
    open_if_needed(batch, 1);
    if (peeling)
        text_line(emit->print.out, "%s", peeling);
    const bool was_peeled = emit->print.is_peeled;
    emit->print.is_peeled |= peeling != NULL;
    emit->batches = arrays;
    open_slots(batch, "batch");
    printer_print_body(&emit->print);
    text_close(emit->print.out, "}");
    emit->print.is_peeled = was_peeled;
    emit->batches = NULL;
    if (cuda_open_fills(&emit->print)) {
        open_slots(batch, "batch");
        printer_print_fills(&emit->print);
        text_close(emit->print.out, "}");
    }
    cuda_close_if_needed(&emit->print);
    emit->print.step = whole;
}

static batched_step batch_march(cuda_kernel *emit, const plan_step *step)
{
    batched_step batch = {emit, *step, step->direction > 0 ? "k++" : "k--", NULL};
    *(step->direction > 0 ? &batch.step.highest : &batch.step.lowest) += step->direction * FAR_BEYOND;
    return batch;
}

/* The level at which a march begins, or ends. */
static const char *end_of(const printer *print, const plan_step *step, bool is_start)
{
    if ((step->direction > 0) == is_start)
        return arena_printf(print->memory, "%d", step->lowest);
    return printer_plus(print->memory, "levels", step->highest);
}

/* The first levels of the lowest and the highest batch that need no test of the level. */
static void find_inner_batches(const printer *print, const plan_step *step, const char **low, const char **high)
{
    int lowest, highest;
    printer_find_inner_levels(step, &lowest, &highest);
    const int span = step->batch - 1, is_up = step->direction > 0;
    *low = arena_printf(print->memory, "%d", lowest + (is_up ? 0 : span));
    *high = printer_plus(print->memory, "levels", highest - (is_up ? span : 0));
}

/* A tile's sweep reads shared memory, which is near enough to load each batch as it comes. */
static void print_sweep_batches(cuda_kernel *emit, const plan_step *step)
{
    printer *print = &emit->print;
    const batched_step batch = batch_march(emit, step);
    const bool is_up = step->direction > 0;
    const char *low, *high;
    find_inner_batches(print, step, &low, &high);
    text_open(print->out, "FUSE_BATCHES_%s(%s, %s, /* inner */ %s, %s, /* size */ %d) {", is_up ? "UP" : "DOWN",
              end_of(print, step, true), end_of(print, step, false), is_up ? low : high, is_up ? high : low,
              step->batch);
    print->is_peeled = true;
    const char **arrays = declare_arrays(&batch, "_batch");
    print_needed_loads(&batch, arrays, NULL);
    print_work(&batch, arrays, NULL);
    print->is_peeled = false;
    text_close(print->out, "}");
}

/* A march has few threads, so it loads the next batch before it works on this one. The branch between the two copies of
 * the work keeps ptxas from moving those loads down. */
static void print_march_batches(cuda_kernel *emit, const plan_step *step)
{
    printer *print = &emit->print;
    const batched_step batch = batch_march(emit, step);
    text_line(print->out, "// Each batch of levels is loaded while the one before it is worked on.");
    const char **ahead = declare_arrays(&batch, "_ahead");
    print_loads(&batch, end_of(print, step, true), ahead, NULL);
    text_line(print->out, "#pragma unroll 1");
    text_open(print->out, "for (int batch = %s; batch %s %s; batch %c= %d) {", end_of(print, step, true),
              step->direction > 0 ? "<=" : ">=", end_of(print, step, false), step->direction > 0 ? '+' : '-',
              step->batch);
    const char **arrays = declare_arrays(&batch, "_batch");
    print_needed_loads(&batch, arrays, ahead);
    const char *low, *high;
    find_inner_batches(print, step, &low, &high);
    print_work(&batch, arrays, arena_printf(print->memory, "FUSE_PEEL_ENDS(batch < %s || batch > %s)", low, high));
    text_close(print->out, "}");
}

static bool updates_in_place(const plan_kernel *kernel)
{
    VEC_EACH (place, &kernel->places)
        if (place->kind == PLACE_ARGUMENT && place->is_read && place->is_written)
            return true;
    return false;
}

/* A chunk that is cut from its column is one batch. Of the levels that warm it up, nvcc keeps only what is needed. */
static void print_chunk(cuda_kernel *emit, const plan_step *step)
{
    const printer *print = &emit->print;
    const plan_kernel *kernel = emit->common.kernel;
    batched_step batch = batch_march(emit, step);
    *(step->direction > 0 ? &batch.step.lowest : &batch.step.highest) -= step->direction * FAR_BEYOND;
    if (kernel->warm_up)
        text_line(print->out, "// The levels before the chunk's first only fill the windows.");
    text_line(print->out, "#pragma unroll 1");
    text_open(print->out, "for (int batch = %s;; batch %c= %d) {",
              printer_plus(print->memory, "chunk.first", -step->direction * kernel->warm_up),
              step->direction > 0 ? '+' : '-', step->batch);
    const char **arrays = declare_arrays(&batch, "_batch");
    print_needed_loads(&batch, arrays, NULL);
    if (updates_in_place(kernel)) {
        text_line(print->out, "if (is_cut) // the other chunks have their halos before any level is overwritten");
        text_line(print->out, "    __syncthreads();");
    }
    emit->store_guard = step->direction > 0 ? "chunk.exists && k >= chunk.first" : "chunk.exists && k <= chunk.first";
    print_work(&batch, arrays, NULL);
    emit->store_guard = NULL;
    text_line(print->out, "if (is_cut || %s %c %s)",
              printer_plus(print->memory, "batch", step->direction * step->batch), step->direction > 0 ? '>' : '<',
              end_of(print, step, false));
    text_line(print->out, "    break;");
    text_close(print->out, "}");
}

void cuda_print_march(cuda_kernel *emit, const plan_step *step)
{
    const plan_kernel *kernel = emit->common.kernel;
    text *out = emit->print.out;
    cuda_declare_spilled(emit);
    declare_windows(emit);
    if (step->batch) {
        (kernel->schedule == PLAN_CHUNK   ? print_chunk
         : kernel->schedule == PLAN_MARCH ? print_march_batches
                                          : print_sweep_batches)(emit, step);
        return;
    }
    if (step->relay_slots) {
        cuda_open_relay(emit, step);
    } else {
        text_line(out, "#pragma unroll 1");
        text_open(out, "%s {", printer_march_head(emit->print.memory, step));
    }
    printer_skip_unneeded(&emit->print, "k", "k", true);
    if (kernel->schedule == PLAN_MARCH && kernel->choice.prefetch)
        cuda_place_prefetches(emit, step);
    printer_print_body(&emit->print);
    emit->prefetches.count = 0;
    if (step->relay_slots)
        cuda_close_relay(emit, step);
    else
        text_close(out, "}");
}

void cuda_print_points(cuda_kernel *emit, const plan_step *step)
{
    text *out = emit->print.out;
    arena *memory = emit->print.memory;
    const char *count = printer_level_count(step->location), *row = "seat.row", *rows = "shape.rows";
    if (step->is_side_by_side) {
        row = "fuse_here(share.row)";
        rows = "share.rows";
    } else if (plan_has_passes_in_threads(emit->common.kernel)) {
        row = cuda_row_of_passes(step);
        rows = "shape.rows * passes.count";
    }
    text_line(out, "#pragma unroll 1");
    if (!step->batch) {
        text_open(out, "for (int k = %s; k < %s; k += %s) {", row, count, rows);
        printer_skip_unneeded(&emit->print, "k", "k", true);
        printer_print_body(&emit->print);
        text_close(out, "}");
        return;
    }
    batched_step batch = {emit, *step, arena_printf(memory, "k += %s", rows), rows};
    batch.step.highest += FAR_BEYOND;
    text_open(out, "for (int batch = %s; batch < %s; batch += %d * %s) {", row, count, step->batch, rows);
    const char **arrays = declare_arrays(&batch, "_batch");
    print_needed_loads(&batch, arrays, NULL);
    print_work(&batch, arrays, NULL);
    text_close(out, "}");
}
