/* Lets a buffer live in the field that it is about to become, as a hand-written solver keeps its reduced right-hand
 * side in the solution. A CPU's light sweep then goes through one column fewer, and finds the field's in its cache. */
#include "plan/passes/passes.h"

/* Steps count from 1. */
typedef struct {
    int stores, writer;
    bool is_at_own_level;
} place_use;

static place_use *find_uses(const plan_kernel *kernel, arena *scratch)
{
    place_use *uses = ARENA_ARRAY(scratch, place_use, kernel->places.count);
    for (int i = 0; i < kernel->steps.count; i++)
        VEC_EACH (node, &kernel->steps.items[i].body.nodes)
            if (node->kind == NODE_STORE)
                uses[node->place] = (place_use){uses[node->place].stores + 1, i + 1, !node->offset && !node->end};
    return uses;
}

/* One march stores every level of it, and nothing else does. */
static bool is_stored_whole(const plan_kernel *kernel, const place_use *uses, int place)
{
    const place_use *use = &uses[place];
    return use->stores == 1 && use->is_at_own_level && !kernel->places.items[place].components &&
           kernel->steps.items[use->writer - 1].kind == STEP_MARCH &&
           kernel->steps.items[use->writer - 1].limits.count == 0;
}

/* Whether every read of a place, in the steps up to `last`, comes before step `writer` overwrites that level. */
static bool is_read_before(const plan_kernel *kernel, int place, int writer, int last)
{
    for (int i = writer; i <= last; i++) {
        const plan_step *step = &kernel->steps.items[i - 1];
        VEC_EACH (node, &step->body.nodes)
            if (node->place == place && node->kind != NODE_STORE &&
                (i > writer || node->kind != NODE_LOAD || step->direction * node->offset < 0))
                return false;
    }
    return true;
}

static bool can_live_in(const plan_kernel *kernel, const place_use *uses, int buffer, int field)
{
    const plan_place *own = &kernel->places.items[buffer], *home = &kernel->places.items[field];
    const int last = uses[field].writer;
    return home->type == own->type && home->location == own->location && uses[buffer].writer < last &&
           is_read_before(kernel, field, uses[buffer].writer, last) &&
           is_read_before(kernel, buffer, last, kernel->steps.count);
}

/* The last buffer is taken, since a solver makes its right-hand side after its factors. */
static void find_lodger(plan_kernel *kernel, const place_use *uses, int field)
{
    for (int buffer = kernel->places.count - 1; buffer > 0; buffer--) {
        plan_place *place = &kernel->places.items[buffer];
        if (place->kind == PLACE_LEVELS && !place->home && is_stored_whole(kernel, uses, buffer) &&
            can_live_in(kernel, uses, buffer, field)) {
            place->home = field;
            return;
        }
    }
}

void plan_buffer_in_place(plan_kernel *kernel, arena *scratch)
{
    if (kernel->target != PLAN_CPU || !plan_is_light(kernel))
        return;
    const place_use *uses = find_uses(kernel, scratch);
    for (int field = 1; field < kernel->places.count; field++)
        if (kernel->places.items[field].kind == PLACE_ARGUMENT && is_stored_whole(kernel, uses, field) &&
            kernel->steps.items[uses[field].writer - 1].has_sweep)
            find_lodger(kernel, uses, field);
}
