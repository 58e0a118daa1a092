/* With levels in the lanes, a stencil's loads overlap, and nearly all of them straddle two lines of the cache. So a
 * light body loads each field once, at the level that is furthest along, and slides the others out of that. */
#include "plan/body/body.h"

typedef struct {
    int count, foremost;
} field_loads;

void plan_place_cursors(arena *memory, const plan_kernel *kernel, plan_step *step)
{
    if (step->kind != STEP_MARCH || step->limits.count > 0 || !plan_step_is_light(step))
        return;
    arena scratch = {0};
    field_loads *loads = ARENA_ARRAY(&scratch, field_loads, kernel->places.count);
    VEC_EACH (statement, &step->body.block) {
        const plan_node *node = &step->body.nodes.items[statement->node];
        if (statement->is_branch || node->kind != NODE_LOAD || node->type != IR_REAL || plan_node_address(node) ||
            !ir_has_levels(kernel->places.items[node->place].location))
            continue;
        field_loads *own = &loads[node->place];
        if (own->count++ == 0 || step->direction * (node->offset - own->foremost) > 0)
            own->foremost = node->offset;
    }
    for (int place = 1; place < kernel->places.count; place++)
        if (loads[place].count > 1)
            VEC_PUSH(memory, &step->body.cursors, (plan_cursor){place, loads[place].foremost});
    arena_free(&scratch);
}
