/* A heavy march has no registers to spare for loading ahead, but it can have the second-level cache do that. The cache
 * holds little more than one level of a large scheme's fields, so each is asked for only shortly before its load. The
 * buffers of a march that spills are asked for too, since they are then mostly in global memory. */
#include "emit/cuda/emitter.h"

/* The work, in additions, that a warp does while memory answers. */
enum { LEAD = 400 };

static int time_block(const plan_body *body, const plan_block *block, int now, int *times);

/* Returns the time after a statement that begins at `now`, and notes when each of its nodes is computed. */
static int time_statement(const plan_body *body, const plan_statement *statement, int now, int *times)
{
    const plan_node *node = &body->nodes.items[statement->node];
    if (!statement->is_branch) {
        times[statement->node] = now;
        now += node->kind == NODE_OPERATION ? ir_op_cost(node->op) : 0;
    }
    return time_block(body, &statement->body, now, times);
}

static int time_block(const plan_body *body, const plan_block *block, int now, int *times)
{
    VEC_EACH (statement, block)
        now = time_statement(body, statement, now, times);
    return now;
}

/* The statement that runs at the time `due`, in a block that begins at `now`. */
static plan_statement *find_statement(const plan_body *body, const plan_block *block, int *now, int due, int *times)
{
    for (plan_statement *statement = block->items;; statement++) {
        const int end = time_statement(body, statement, *now, times);
        if (end > due || statement == &VEC_LAST(block))
            return statement;
        *now = end;
    }
}

/* A request goes before a branch, unless that holds most of the body. Then it goes inside, and again after it for the
 * threads that did not take it. */
void cuda_place_prefetches(cuda_kernel *cuda, const plan_step *step)
{
    const printer *print = &cuda->print;
    const plan_body *body = &step->body;
    int *times = ARENA_ARRAY(print->memory, int, body->nodes.count);
    const int total = max_int(1, time_block(body, &body->block, 0, times)), lead = min_int(LEAD, total);
    for (int i = 1; i < body->nodes.count; i++) {
        const plan_node *load = &body->nodes.items[i];
        const plan_place *place = &print->kernel->places.items[load->place];
        if (!cuda_is_level_load(print, i) || (place->kind != PLACE_ARGUMENT && !print->kernel->spill_cells))
            continue;
        const int ahead = times[i] < lead ? step->direction : 0, due = (times[i] - lead + total) % total;
        int now = 0;
        const plan_statement *before = find_statement(body, &body->block, &now, due, times);
        const int end = time_statement(body, before, now, times);
        if (before->is_branch && end - now > total / 2 && before != &VEC_LAST(&body->block)) {
            if (ahead || times[i] >= end)
                VEC_PUSH(print->memory, &cuda->prefetches, (cuda_prefetch){before + 1, before, load, ahead});
            before = find_statement(body, &before->body, &now, due, times);
        }
        VEC_PUSH(print->memory, &cuda->prefetches, (cuda_prefetch){before, NULL, load, ahead});
    }
}

static void print_prefetch(const cuda_kernel *cuda, const cuda_prefetch *prefetch)
{
    const printer *print = &cuda->print;
    const plan_node *load = prefetch->load;
    if (load->relay_slot) {
        text_line(print->out, "fuse_prefetch(&relay(%d, %d));", load->relay_slot - 1, prefetch->ahead != 0);
        return;
    }
    const char *level = arena_printf(print->memory, "fuse_within(%s, %s)",
                                     printer_plus(print->memory, "k", load->offset + prefetch->ahead),
                                     printer_level_count(load->location));
    const bool is_buffer = print->kernel->places.items[load->place].kind != PLACE_ARGUMENT;
    text_line(print->out, "%sfuse_prefetch(&%s);", is_buffer ? "if (!in_shared) " : "",
              cuda_element(cuda, load, level));
}

void cuda_print_prefetches(printer *print, const plan_statement *statement)
{
    const cuda_kernel *cuda = print->target;
    bool is_open = false;
    VEC_EACH (prefetch, &cuda->prefetches) {
        if (prefetch->before != statement || !prefetch->skipped)
            continue;
        if (!is_open)
            text_open(print->out, "if (%s) {",
                      printer_test(print, prefetch->skipped->node, !prefetch->skipped->is_negated));
        is_open = true;
        print_prefetch(cuda, prefetch);
    }
    if (is_open)
        text_close(print->out, "}");
    VEC_EACH (prefetch, &cuda->prefetches)
        if (prefetch->before == statement && !prefetch->skipped)
            print_prefetch(cuda, prefetch);
}
