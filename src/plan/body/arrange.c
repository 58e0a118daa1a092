/* Puts a body's nodes in order, scope by scope from the innermost loop outward. */
#include "plan/body/scope.h"

#include <stdlib.h>

#include "plan/body/body.h"

/* While live values take no more than this share of the register budget, the author's order stands. */
enum { BUDGET_PERCENT_IN_SOURCE_ORDER = 36 };

typedef struct {
    scope common;       /* what every scope shares */
    int_vec *members;   /* by loop node, or 0 */
    plan_block *blocks; /* likewise */
    int *peaks;         /* likewise: its live words */
} arranger;

int scope_words(const scope *within, const plan_node *node)
{
    if (node->kind == NODE_LOOP) {
        int words = 0;
        VEC_EACH (phi, &node->phis)
            words += scope_words(within, &within->body->nodes.items[*phi]);
        return words;
    }
    if (plan_node_is_given(node) || plan_node_is_write(node) || node->type == IR_BOOL)
        return 0;
    return node->type == IR_REAL && within->kernel && !within->kernel->ir->options->is_f32 ? 2 : 1;
}

static void flatten(arena *memory, const plan_block *block, int_vec *order)
{
    VEC_EACH (statement, block) {
        if (statement->is_branch)
            flatten(memory, &statement->body, order);
        else
            VEC_PUSH(memory, order, statement->node);
    }
}

int *scope_count_uses(const scope *within)
{
    int *uses = ARENA_ARRAY(within->scratch, int, within->members.count);
    VEC_EACH (edge, &within->edges)
        uses[edge->source]++;
    VEC_EACH (root, &within->roots)
        if (scope_member(within, *root) >= 0)
            uses[scope_member(within, *root)]++;
    return uses;
}

static int peak_words(const arranger *all, const scope *within, const plan_block *block)
{
    int_vec order = {0};
    flatten(within->scratch, block, &order);
    int *uses = scope_count_uses(within);
    int live = 0;
    VEC_EACH (member, &order)
        if (scope_is_live_on_entry(scope_node(within, *member)))
            live += scope_words(within, scope_node(within, *member));
    int peak = live;
    VEC_EACH (member, &order) {
        const plan_node *node = scope_node(within, *member);
        if (node->kind == NODE_LOOP)
            peak = max_int(peak, live + all->peaks[within->members.items[*member]]);
        GRAPH_EACH (edge, &within->by_user, *member)
            if (--uses[within->edges.items[*edge].source] == 0)
                live -= scope_words(within, scope_node(within, within->edges.items[*edge].source));
        if (!scope_is_live_on_entry(node))
            live += scope_words(within, node);
        peak = max_int(peak, live);
    }
    return peak;
}

static void depend(scope *within, int user, int node)
{
    const int source = scope_member(within, node);
    if (source >= 0 && source != user)
        VEC_PUSH(within->scratch, &within->edges, (dependency){user, source});
}

/* Buffers that share a slot are the same memory. */
static int *memory_entry(const scope *within, map *table, const plan_node *node)
{
    const int owner = plan_place_owner(within->kernel, node->place);
    const plan_place *place = &within->kernel->places.items[owner];
    const int layout = place->is_wide + 2 * place->is_in_record + 4 * node->partner;
    return map_pair_slot(within->scratch, table, (int)place->kind + PLACE_KIND_COUNT * layout,
                         place->kind == PLACE_ARGUMENT ? owner : place->slot);
}

static void find_edges(scope *within)
{
    map stores = {0};
    for (int member = 0; member < within->members.count; member++)
        if (scope_node(within, member)->kind == NODE_STORE)
            *memory_entry(within, &stores, scope_node(within, member)) = member + 1;
    for (int member = 0; member < within->members.count; member++) {
        const plan_node *node = scope_node(within, member);
        if (within->region_of[member] < 0 || node->kind == NODE_PHI)
            continue;
        for (int at = within->region_of[member]; at; at = within->regions.items[at].parent)
            depend(within, member, within->regions.items[at].condition);
        VEC_EACH (operand, &node->operands)
            depend(within, member, *operand);
        if (node->kind == NODE_LOAD && *memory_entry(within, &stores, node))
            depend(within, *memory_entry(within, &stores, node) - 1, within->members.items[member]);
    }
    within->by_user = dependencies_index(within->scratch, &within->edges, within->members.count, false);
    within->by_source = dependencies_index(within->scratch, &within->edges, within->members.count, true);
}

static void find_roots(scope *within)
{
    const plan_node *nodes = within->body->nodes.items;
    if (within->loop) {
        VEC_EACH (phi, &nodes[within->loop].phis)
            VEC_PUSH(within->scratch, &within->roots, nodes[*phi].next);
        VEC_PUSH(within->scratch, &within->roots, nodes[within->loop].next);
        return;
    }
    VEC_EACH (node, &within->members)
        if (plan_node_is_write(&nodes[*node]))
            VEC_PUSH(within->scratch, &within->roots, *node);
    VEC_EACH (window, &within->body->windows)
        VEC_PUSH(within->scratch, &within->roots, nodes[*window].next);
}

typedef struct {
    ir_id value;
    int member;
} source_rank;

static int compare_ranks(const void *a, const void *b)
{
    const source_rank *x = a, *y = b;
    return x->value != y->value ? x->value - y->value : x->member - y->member;
}

/* Values are numbered as the author wrote them, except that a loop comes before what it reads. */
static void sort_members(scope *within, const int_vec *made)
{
    within->members = *made;
    source_rank *written = ARENA_ARRAY(within->scratch, source_rank, made->count);
    for (int member = 0; member < made->count; member++) {
        within->positions[made->items[member]] = member;
        written[member] = (source_rank){scope_node(within, member)->value, member};
    }
    qsort(written, (size_t)made->count, sizeof *written, compare_ranks);
    int_vec starts = {0};
    for (int member = 0; member < made->count; member++) {
        VEC_PUSH(within->scratch, &starts, written[member].member);
        if (scope_node(within, member)->kind != NODE_PHI)
            VEC_EACH (operand, &scope_node(within, member)->operands)
                depend(within, member, *operand);
    }
    int count;
    const int *ranks = dependencies_order(within->scratch, &within->edges, made->count, &starts, &count);
    INVARIANT(count == made->count);
    within->members = starts;
    for (int member = 0; member < count; member++) {
        within->members.items[ranks[member] - 1] = made->items[member];
        within->positions[made->items[member]] = ranks[member] - 1;
    }
    within->edges.count = 0;
}

static void read_from_outside(const scope *within, int node)
{
    if (scope_member(within, node) < 0)
        VEC_PUSH(within->memory, &within->body->nodes.items[within->loop].operands, node);
}

static void list_outside_operands(const scope *within)
{
    VEC_EACH (root, &within->roots)
        read_from_outside(within, *root);
    for (int member = 0; member < within->members.count; member++)
        if (within->region_of[member] >= 0 || scope_node(within, member)->kind == NODE_PHI)
            VEC_EACH (operand, &scope_node(within, member)->operands)
                read_from_outside(within, *operand);
}

static plan_block with_nodes(const arranger *all, const scope *within, const plan_block *block)
{
    plan_block result = {ARENA_ARRAY(within->memory, plan_statement, block->count), block->count, block->count};
    for (int i = 0; i < block->count; i++) {
        plan_statement *statement = &result.items[i];
        *statement = block->items[i];
        if (!statement->is_branch)
            statement->node = within->members.items[statement->node];
        statement->body =
            statement->is_branch ? with_nodes(all, within, &statement->body) : all->blocks[statement->node];
    }
    return result;
}

/* A CPU has so few registers that no order of a long body saves many spills. */
static bool is_short_of_registers(const scope *within, int words)
{
    return within->kernel && within->kernel->target == PLAN_CUDA &&
           100 * words > BUDGET_PERCENT_IN_SOURCE_ORDER * plan_register_budget(within->kernel->ir->options);
}

static bool is_clearly_less(int words, int than)
{
    return words < than - than / 16;
}

static plan_block choose_order(const arranger *all, const scope *within)
{
    int *peak = &all->peaks[within->loop];
    plan_block best = {0};
    for (order_kind kind = ORDER_SOURCE; kind < ORDER_COUNT; kind++) {
        const int_vec order = order_members(within, kind);
        const plan_block block = branches_form(within, &order);
        const int words = peak_words(all, within, &block);
        if (kind == ORDER_SOURCE || is_clearly_less(words, *peak)) {
            best = block;
            *peak = words;
        }
        if (!is_short_of_registers(within, *peak))
            return best;
    }
    const plan_block reduced = pressure_reduce(within, &best);
    const int words = peak_words(all, within, &reduced);
    if (!is_clearly_less(words, *peak))
        return best;
    *peak = words;
    return reduced;
}

static void arrange_scope(arranger *all, int loop)
{
    scope within = all->common;
    within.loop = loop;
    sort_members(&within, &all->members[loop]);
    find_roots(&within);
    guards_find(&within);
    find_edges(&within);
    const plan_block block = choose_order(all, &within);
    all->blocks[loop] = with_nodes(all, &within, &block);
    if (loop)
        list_outside_operands(&within);
}

void plan_arrange_body(arena *memory, plan_body *body, const plan_kernel *kernel)
{
    arena scratch = {0};
    const int count = body->nodes.count;
    arranger all = {.common = {memory, &scratch, body, kernel, .positions = ARENA_ARRAY(&scratch, int, count)},
                    .members = ARENA_ARRAY(&scratch, int_vec, count),
                    .blocks = ARENA_ARRAY(&scratch, plan_block, count),
                    .peaks = ARENA_ARRAY(&scratch, int, count)};
    for (int node = 1; node < count; node++)
        VEC_PUSH(&scratch, &all.members[body->nodes.items[node].loop], node);
    for (int loop = count - 1; loop >= 0; loop--) /* an inner loop is made after the one around it */
        if (loop == 0 || body->nodes.items[loop].kind == NODE_LOOP)
            arrange_scope(&all, loop);
    body->block = all.blocks[0];
    arena_free(&scratch);
}
