/* Lets buffers share slots. Time counts the steps of a march, and the intervals between a tile's barriers. */
#include "plan/passes/passes.h"

typedef struct {
    int first, last;
    int writer;       /* the step that first writes it, if at its own level; else -1 */
    int final_reader; /* the only step to use it at `last`, if that reads each level before it could write it; else -1
                       */
} lifetime;

static void note_access(lifetime *life, const plan_kernel *kernel, int step, const plan_node *node, int time)
{
    const bool is_ahead = kernel->schedule == PLAN_MARCH && node->offset * kernel->steps.items[step].direction > 0;
    const bool is_in_step = node->offset == 0 || (is_ahead && node->kind == NODE_LOAD);
    if (!life->first) {
        life->first = time;
        life->writer = is_in_step && !node->end ? step : -1;
    }
    const bool is_only_step = life->last < time || life->final_reader == step;
    life->final_reader = is_only_step && is_in_step && node->kind == NODE_LOAD ? step : -1;
    life->last = time;
}

/* What a loop reads from before it is needed again in the next pass. */
static void keep_through_loop(lifetime *lives, int count, int begin, int end)
{
    for (lifetime *life = lives; life < lives + count; life++)
        if (life->first < begin && life->last >= begin)
            *life = (lifetime){life->first, end, life->writer, -1};
}

/* `born` lists the places in the order of their first use. */
static lifetime *find_lifetimes(const plan_kernel *kernel, arena *scratch, int_vec *born)
{
    lifetime *lives = ARENA_ARRAY(scratch, lifetime, kernel->places.count);
    int_vec loop_begins = {0};
    int time = 1;
    for (int i = 0; i < kernel->steps.count; i++) {
        const plan_step *step = &kernel->steps.items[i];
        VEC_EACH (node, &step->body.nodes) {
            if (node->place && !lives[node->place].first)
                VEC_PUSH(scratch, born, node->place);
            if (node->place)
                note_access(&lives[node->place], kernel, i, node, time);
        }
        if (step->kind == STEP_END_LOOP && loop_begins.count > 0)
            keep_through_loop(lives, kernel->places.count, VEC_POP(&loop_begins), time);
        time += kernel->schedule != PLAN_TILE || !plan_step_has_body(step);
        if (step->kind == STEP_LOOP)
            VEC_PUSH(scratch, &loop_begins, time);
    }
    return lives;
}

static bool can_follow(const plan_kernel *kernel, const lifetime *lives, int earlier, int later)
{
    const plan_place *a = &kernel->places.items[earlier], *b = &kernel->places.items[later];
    if (a->type != b->type || a->is_wide != b->is_wide || a->is_in_record != b->is_in_record || a->is_mask ||
        b->is_mask)
        return false;
    if (lives[earlier].last < lives[later].first)
        return true;
    return a->kind == PLACE_LEVELS && a->location == b->location && lives[later].writer >= 0 &&
           lives[earlier].final_reader == lives[later].writer;
}

/* `at` gathers only from the usual layout. */
static void find_records(plan_kernel *kernel)
{
    VEC_EACH (step, &kernel->steps)
        VEC_EACH (node, &step->body.nodes) {
            plan_place *place = &kernel->places.items[node->place];
            place->is_in_record |=
                step->is_side_by_side && place->kind == PLACE_LEVELS && !place->is_wide && !place->components;
        }
    VEC_EACH (step, &kernel->steps)
        VEC_EACH (node, &step->body.nodes)
            if (node->kind == NODE_GATHER && !step->is_side_by_side)
                kernel->places.items[node->place].is_in_record = false;
}

/* An odd number of cells from one record to the next keeps neighbouring threads in different banks. A large record
 * is an odd number of the pieces that one instruction can load. */
static int pad_record(const plan_kernel *kernel, int bytes)
{
    enum { WIDEST_LOAD = 16, LARGE_RECORD = 64 };
    const int unit = bytes >= LARGE_RECORD ? WIDEST_LOAD : config_real_bytes(kernel->ir->options);
    return bytes ? ((bytes + unit - 1) / unit | 1) * unit : 0;
}

/* Sets the starts of the slots that are in a GPU's records, with the widest members first. */
static void lay_out_record(plan_kernel *kernel, const int_vec *tenants, int *starts)
{
    static const ir_type types[] = {IR_REAL, IR_INT, IR_BOOL};
    int bytes = 0;
    for (int i = 0; i < COUNT_OF(types); i++)
        for (int slot = 0; slot < tenants->count; slot++) {
            const plan_place *place = &kernel->places.items[tenants->items[slot]];
            if (place->is_in_record && place->type == types[i]) {
                starts[slot] = bytes;
                bytes += plan_uniform_bytes(kernel->ir->options, place->type);
            }
        }
    kernel->record_bytes = pad_record(kernel, bytes);
    kernel->slot_counts[PLACE_LEVELS] = kernel->record_bytes / config_real_bytes(kernel->ir->options);
}

/* Slots of one layout are neighbours. A GPU counts the wide ones apart, since their size comes with the launch. */
static void sort_slots(plan_kernel *kernel, const int_vec *tenants, arena *scratch)
{
    const bool is_on_gpu = kernel->target == PLAN_CUDA;
    for (plan_place_kind kind = PLACE_LEVELS; kind < PLACE_KIND_COUNT; kind++) {
        int *starts = ARENA_ARRAY(scratch, int, tenants[kind].count);
        if (is_on_gpu && kind == PLACE_LEVELS)
            lay_out_record(kernel, &tenants[kind], starts);
        for (int layout = 0; layout <= 2; layout++)
            for (int slot = 0; slot < tenants[kind].count; slot++) {
                const plan_place *place = &kernel->places.items[tenants[kind].items[slot]];
                if (layout == place->is_in_record + 2 * place->is_wide && !(is_on_gpu && place->is_in_record))
                    starts[slot] =
                        (is_on_gpu && place->is_wide ? kernel->wide_slot_counts : kernel->slot_counts)[kind]++;
            }
        VEC_EACH (place, &kernel->places)
            if (place->kind == kind && !place->components && !place->home)
                place->slot = starts[place->slot];
    }
}

/* The proc's own arrays come last, and last of all those that grow with the call. */
static void add_arrays(plan_kernel *kernel)
{
    for (int grows = 0; grows <= 1; grows++)
        VEC_EACH (place, &kernel->places)
            if (place->kind == PLACE_LEVELS && place->components && plan_place_grows(kernel, place) == grows) {
                place->slot = kernel->slot_counts[PLACE_LEVELS];
                kernel->slot_counts[PLACE_LEVELS] += plan_array_slots(kernel, place);
            }
}

void plan_assign_slots(plan_kernel *kernel, arena *scratch)
{
    if (kernel->target == PLAN_CPU)
        find_records(kernel);
    else if (plan_has_passes_in_threads(kernel))
        VEC_EACH (place, &kernel->places)
            place->is_in_record = place->kind == PLACE_LEVELS && !place->is_wide && !place->components;
    int_vec born = {0};
    const lifetime *lives = find_lifetimes(kernel, scratch, &born);
    int_vec tenants[PLACE_KIND_COUNT] = {0}; /* the latest of each slot */
    VEC_EACH (index, &born) {
        plan_place *place = &kernel->places.items[*index];
        int_vec *slots = &tenants[place->kind];
        if (place->kind == PLACE_ARGUMENT || place->components || place->home)
            continue;
        while (place->slot < slots->count && !can_follow(kernel, lives, slots->items[place->slot], *index))
            place->slot++;
        if (place->slot == slots->count)
            VEC_PUSH(scratch, slots, 0);
        slots->items[place->slot] = *index;
    }
    sort_slots(kernel, tenants, scratch);
    add_arrays(kernel);
}
