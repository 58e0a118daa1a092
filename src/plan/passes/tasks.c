#include "plan/passes/tasks.h"

/* Vertices are the values, and after them the sinks. A point loop's vertex stands for all that is in it. */
typedef struct {
    const placement *placed;
    task_graph *work;
    map overwriters;      /* (argument, component) or (-1, phi) to the vertex of the sink */
    const ir_id *writers; /* by state */
} finder;

static ir_id loop_of_phi(const placement *placed, ir_id phi)
{
    return ir_get(placed->proc, phi)->operands[IR_PHI_LOOP];
}

static ir_id owner_of_vertex(const placement *placed, int vertex)
{
    if (vertex < placed->proc->values.count)
        return placed->owners[vertex];
    const pass_sink *sink = &placed->sinks.items[vertex - placed->proc->values.count];
    if (!sink->phi)
        return 0;
    return sink->is_next ? loop_of_phi(placed, sink->phi) : placed->owners[loop_of_phi(placed, sink->phi)];
}

/* The vertex itself, or the column loop around it that stands directly in `owner`. */
static int lift(const placement *placed, int vertex, ir_id owner)
{
    while (owner_of_vertex(placed, vertex) != owner) {
        vertex = owner_of_vertex(placed, vertex);
        INVARIANT(vertex);
    }
    return vertex;
}

static void add_edge(finder *find, int user, int source, task_read read)
{
    VEC_PUSH(find->placed->scratch, &find->work->edges, (dependency){user, source});
    VEC_PUSH(find->placed->scratch, &find->work->reads, read);
}

static void read_from_memory(finder *find, int reader, ir_id id, task_read read)
{
    const placement *placed = find->placed;
    const ir_value *value = ir_get(placed->proc, id);
    if (value->op == IR_RESULT) {
        const ir_id loop = loop_of_phi(placed, value->operands[0]);
        add_edge(find, lift(placed, reader, placed->owners[loop]), loop, read);
        return;
    }
    const int *writer = value->op == IR_FIELD ? map_find_pair(&find->overwriters, value->index, value->part)
                                              : map_find_pair(&find->overwriters, -1, id);
    if (writer)
        add_edge(find, *writer, lift(placed, reader, owner_of_vertex(placed, *writer)), read);
}

/* Addresses may differ from level to level, so what follows a write waits until that has gone through the column. */
static void await_state(finder *find, int user, ir_id state)
{
    const placement *placed = find->placed;
    const ir_value *value = ir_get(placed->proc, state);
    const ir_id source = value->op == IR_RESULT ? loop_of_phi(placed, value->operands[0]) : state;
    if (value->op == IR_RESULT || value->op == IR_WRITE)
        add_edge(find, lift(placed, user, placed->owners[source]), source, (task_read){.needs_later_pass = true});
}

/* Every write is needed, and so is every loop that holds one. */
static void add_array_edges(finder *find, ir_id id, int_vec *roots)
{
    const placement *placed = find->placed;
    const ir_value *value = ir_get(placed->proc, id);
    if (value->op == IR_READ && placed->roles[id] == ROLE_MATERIALISED) {
        const ir_id reader = placement_whole(placed, id), state = value->operands[IR_STATE];
        const ir_id writer = ir_acting_writer(placed->proc, find->writers[state]);
        await_state(find, reader, state);
        if (writer)
            add_edge(find, writer, lift(placed, reader, placed->owners[writer]),
                     (task_read){.needs_later_pass = reader != id});
    } else if (placed->arrays[id] && (value->op == IR_WRITE || value->op == IR_PHI)) {
        VEC_PUSH(placed->scratch, roots, ir_acting_writer(placed->proc, id));
        await_state(find, VEC_LAST(roots), value->operands[IR_STATE]);
    }
}

static void read_value(finder *find, int reader, ir_id id, task_read read)
{
    const placement *placed = find->placed;
    const ir_value *value = ir_get(placed->proc, id);
    if (placed->roles[id] == ROLE_REMATERIALISED) {
        read.is_shifted |= value->op == IR_SHIFT;
        for (int i = 0; i < value->operand_count; i++)
            read_value(find, reader, value->operands[i], read);
    } else if (placed->roles[id] == ROLE_RESIDENT || (read.is_gathered && value->op == IR_FIELD)) {
        read_from_memory(find, reader, id, read);
    } else if (placed->roles[id] == ROLE_MATERIALISED) {
        const int source = placement_whole(placed, id);
        read.value = id;
        if (source != reader)
            add_edge(find, lift(placed, reader, placed->owners[source]), source, read);
    }
}

static void add_value_edges(finder *find, ir_id id)
{
    const ir_value *value = ir_get(find->placed->proc, id);
    const int vertex = placement_whole(find->placed, id);
    if (value->op == IR_FIELD)
        read_from_memory(find, vertex, id, (task_read){0});
    for (int i = ir_is_addressed(value->op) ? IR_ADDRESS : 0; i < value->operand_count && !ir_is_column_loop(value);
         i++)
        read_value(find, vertex, value->operands[i], (task_read){.is_gathered = value->op == IR_AT && i == 0});
}

/* Returns the sinks' vertices. */
static int_vec add_edges(finder *find)
{
    const placement *placed = find->placed;
    const int count = placed->proc->values.count;
    int_vec roots = {0};
    for (int i = 0; i < placed->sinks.count; i++) {
        const pass_sink *sink = &placed->sinks.items[i];
        VEC_PUSH(placed->scratch, &roots, count + i);
        if (sink->store)
            *map_pair_slot(placed->scratch, &find->overwriters, sink->store->argument, sink->store->component) =
                count + i;
        else if (sink->is_next)
            *map_pair_slot(placed->scratch, &find->overwriters, -1, sink->phi) = count + i;
        else
            add_edge(find, loop_of_phi(placed, sink->phi), count + i, (task_read){0});
    }
    for (ir_id id = 1; id < count; id++)
        if (placed->roles[id] == ROLE_MATERIALISED)
            add_value_edges(find, id);
    for (int i = 0; i < placed->sinks.count; i++)
        read_value(find, count + i, placed->sinks.items[i].value,
                   (task_read){.needs_later_pass = placed->is_tile && placed->sinks.items[i].is_sum});
    find->writers = ir_find_writers(placed->proc, ir_find_live(placed->proc, placed->scratch), placed->scratch);
    for (ir_id id = 1; id < count; id++)
        add_array_edges(find, id, &roots);
    return roots;
}

static plan_step_kind kind_at(const placement *placed, ir_location location)
{
    if (!ir_has_levels(location))
        return STEP_COLUMN;
    return placed->is_tile ? STEP_PARALLEL : STEP_MARCH;
}

static void add_to_task(const placement *placed, task *to, ir_id id)
{
    const ir_value *value = ir_get(placed->proc, id);
    to->owner = placed->owners[id];
    to->cost += ir_op_cost(value->op);
    to->is_sink |= value->op == IR_WRITE;
    if (ir_is_column_loop(value)) {
        to->loop = id;
    } else if (value->op == IR_BOTTOM || value->op == IR_TOP) {
        to->is_capture = true;
        to->location = ir_get(placed->proc, value->operands[0])->location;
    } else if (!placement_point_loop(placed, id)) {
        to->location = ir_wider(to->location, value->location);
    }
    if (value->op == IR_CARRY)
        to->direction = value->index;
    to->kind = to->loop                 ? STEP_LOOP
               : to->direction          ? STEP_MARCH
               : placed->is_profile[id] ? STEP_PROFILE
                                        : kind_at(placed, to->location);
}

static task task_of_sink(const placement *placed, int index)
{
    const ir_proc *proc = placed->proc;
    const pass_sink *sink = &placed->sinks.items[index];
    const ir_location location =
        sink->store ? proc->arguments.items[sink->store->argument].location : ir_get(proc, sink->phi)->location;
    const ir_id owner = owner_of_vertex(placed, proc->values.count + index);
    return (task){.kind = kind_at(placed, location),
                  .location = location,
                  .owner = owner,
                  .is_sink = true,
                  .starts_phi = sink->phi && !sink->is_next,
                  .adds_terms = placed->is_tile && sink->is_sum,
                  .is_mask_update = sink->is_next && ir_get(proc, owner)->operands[IR_LOOP_EXIT] == sink->phi};
}

/* In a tile, the end of a sweep's result is caught by the sweep itself. */
static void attach_captures(task_graph *work)
{
    for (int i = 0; i < work->edges.count; i++) {
        task *user = &work->tasks.items[work->edges.items[i].user];
        const task *source = &work->tasks.items[work->edges.items[i].source];
        if (user->is_capture && source->direction && source->location == user->location &&
            !work->reads.items[i].is_shifted) {
            user->kind = STEP_MARCH;
            user->direction = source->direction;
        }
    }
}

void tasks_find(const placement *placed, task_graph *work)
{
    const int count = placed->proc->values.count;
    finder find = {.placed = placed, .work = work};
    const int_vec roots = add_edges(&find);
    int task_count;
    int *tasks = dependencies_order(placed->scratch, &work->edges, count + placed->sinks.count, &roots, &task_count);
    work->tasks.items = ARENA_ARRAY(placed->scratch, task, task_count + 1);
    work->tasks.count = task_count + 1;
    work->of_sinks = tasks + count;
    work->of_values = ARENA_ARRAY(placed->scratch, int, count);
    for (ir_id id = 1; id < count; id++)
        if (placed->roles[id] == ROLE_MATERIALISED && tasks[placement_whole(placed, id)]) {
            work->of_values[id] = tasks[placement_whole(placed, id)];
            add_to_task(placed, &work->tasks.items[work->of_values[id]], id);
        }
    for (int i = 0; i < placed->sinks.count; i++)
        work->tasks.items[work->of_sinks[i]] = task_of_sink(placed, i);

    int kept = 0;
    for (int i = 0; i < work->edges.count; i++) {
        const dependency edge = {tasks[work->edges.items[i].user], tasks[work->edges.items[i].source]};
        if (!edge.user || edge.user == edge.source)
            continue;
        work->edges.items[kept] = edge;
        work->reads.items[kept++] = work->reads.items[i];
    }
    work->edges.count = work->reads.count = kept;
    if (placed->is_tile)
        attach_captures(work);
}
