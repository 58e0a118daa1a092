/* Lets a buffer live in the field that it is about to become, as a hand-written solver keeps its reduced right-hand
 * side in the solution. A CPU's light sweep then goes through one column fewer, and finds the field's in its cache. */
#include "plan/passes/passes.h"

/* Steps count from 1. */
typedef struct {
    int stores, writer, last_reader;
    bool is_stored_whole; /* by one march, each level in its turn */
    bool is_read_behind;  /* the last reader may come back to a level that it has passed */
} place_use;

static void note_use(place_use *use, const plan_step *step, int time, const plan_node *node)
{
    if (node->kind == NODE_STORE) {
        use->writer = time;
        use->is_stored_whole = ++use->stores == 1 && step->kind == STEP_MARCH && step->limits.count == 0 &&
                               !node->offset && !node->end && !plan_node_address(node);
        return;
    }
    use->is_read_behind = (use->is_read_behind && use->last_reader == time) || node->kind != NODE_LOAD ||
                          step->direction * node->offset < 0;
    use->last_reader = time;
}

static bool is_free_for(const place_use *use, const place_use *next)
{
    return use->last_reader + use->is_read_behind <= next->writer;
}

/* The last buffer is taken, since a solver makes its right-hand side after its factors. */
static void find_lodger(plan_kernel *kernel, const place_use *uses, int field)
{
    const plan_place *home = &kernel->places.items[field];
    for (int buffer = kernel->places.count - 1; buffer > 0; buffer--) {
        plan_place *place = &kernel->places.items[buffer];
        const bool fits = place->kind == PLACE_LEVELS && place->type == home->type && place->location == home->location;
        if (fits && !place->home && uses[buffer].is_stored_whole && uses[buffer].writer < uses[field].writer &&
            is_free_for(&uses[field], &uses[buffer]) && is_free_for(&uses[buffer], &uses[field])) {
            place->home = field;
            return;
        }
    }
}

void plan_buffer_in_place(plan_kernel *kernel, arena *scratch)
{
    if (kernel->target != PLAN_CPU || !plan_is_light(kernel))
        return;
    place_use *uses = ARENA_ARRAY(scratch, place_use, kernel->places.count);
    for (int i = 0; i < kernel->steps.count; i++)
        VEC_EACH (node, &kernel->steps.items[i].body.nodes)
            note_use(&uses[node->place], &kernel->steps.items[i], i + 1, node);
    for (int field = 1; field < kernel->places.count; field++)
        if (kernel->places.items[field].kind == PLACE_ARGUMENT && uses[field].is_stored_whole &&
            kernel->steps.items[uses[field].writer - 1].has_sweep)
            find_lodger(kernel, uses, field);
}
