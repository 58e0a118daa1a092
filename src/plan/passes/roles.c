/* Decides which values are worth a buffer when another pass needs them, and which are simply computed again. */
#include "plan/passes/passes.h"
#include "plan/plan.h"

enum { MOST_COST_ACROSS_BARRIER = 4, MOST_COST_IN_EACH_PASS = 2 };

static bool is_from_column_loop(const placement *placed, const ir_value *value)
{
    if (value->op == IR_RESULT)
        value = ir_get(placed->proc, value->operands[0]);
    return value->op == IR_PHI && ir_is_column_loop(ir_get(placed->proc, value->operands[IR_PHI_LOOP]));
}

/* A march reads a field wherever it needs it. So does a tile without staging, whose neighbours come from the cache. */
static bool is_resident_field(const placement *placed, const ir_value *field)
{
    return ir_has_levels(field->location) && !placed->has_staging;
}

/* An element of an array that nothing writes is as good as a field, where its address costs nothing to find again. */
static bool is_resident_element(const placement *placed, ir_id id, const bool *is_overwritten)
{
    const ir_value *read = ir_get(placed->proc, id);
    return read->op == IR_READ && read->index && !is_overwritten[read->index] &&
           (placed->is_tile || !placement_is_wide(placed, id)) && placed->is_uniform[read->operands[IR_ADDRESS]] &&
           !placement_point_loop(placed, id) && is_resident_field(placed, read);
}

/* In a march, a short computation on at most two fields costs less than a buffer's write and read. */
static bool is_recomputed_in_march(const placement *placed, const ir_value *value, const cone *own)
{
    for (int i = 0; i < own->source_count; i++)
        if (placed->roles[own->sources[i]] != ROLE_RESIDENT)
            return false;
    return own->cost <= CONE_MOST_COST && !value->is_buffer;
}

/* In a tile, recomputing a few operations on the neighbours of one buffered value saves a buffer and a barrier. */
static bool is_recomputed_in_tile(const placement *placed, const ir_value *value, const cone *own, bool is_in_sweep)
{
    const bool is_cheap = own->cost <= CONE_MOST_COST && ir_op_cost(value->op) < ir_op_cost(IR_RECIPROCAL);
    if (placed->recomputes && !is_in_sweep && !value->is_buffer && is_cheap)
        return true;
    if (value->is_buffer || own->source_count > 1)
        return false;
    if (own->source_count == 0 || value->is_metric)
        return is_cheap;
    return own->has_shift && own->cost <= MOST_COST_ACROSS_BARRIER;
}

/* A long loop would go to the host's memory for a field in each pass. */
static bool is_far_from_passes(const placement *placed, const ir_value *value)
{
    return value->op == IR_FIELD && !placed->proc->options->no_shared &&
           !placed->proc->arguments.items[value->index].is_profile;
}

static bool suits_each_pass(const placement *placed, const cone *own)
{
    for (int i = 0; i < own->source_count; i++)
        if (placed->roles[own->sources[i]] == ROLE_RESIDENT &&
            is_far_from_passes(placed, ir_get(placed->proc, own->sources[i])))
            return false;
    return own->cost <= (placed->has_passes && !placed->is_tile ? 0 : MOST_COST_IN_EACH_PASS);
}

static value_role role_of(const placement *placed, ir_id id, cone *cones, const bool *must_materialise,
                          const bool *is_in_sweep, const bool *is_shared_by_passes)
{
    const ir_value *value = ir_get(placed->proc, id);
    if (value->op == IR_CONST || value->op == IR_PARAM || value->op == IR_LEVELS)
        return ROLE_UNIFORM;
    if (placed->arrays[id])
        return value->op == IR_WRITE ? ROLE_MATERIALISED : ROLE_NONE;
    if (placed->is_uniform[id] && value->op != IR_LOOP && !placement_point_loop(placed, id))
        return value->op == IR_INDEX ? ROLE_UNIFORM : ROLE_REMATERIALISED;
    if (is_shared_by_passes[id] && is_far_from_passes(placed, value))
        return ROLE_MATERIALISED;
    if (is_from_column_loop(placed, value) || (value->op == IR_FIELD && is_resident_field(placed, value)))
        return ROLE_RESIDENT;
    if (!cone_can_hold(value) || placement_point_loop(placed, id))
        return ROLE_MATERIALISED;

    cone own = cone_of(value);
    for (int i = 0; i < value->operand_count; i++) {
        const ir_id operand = value->operands[i];
        if (placed->roles[operand] == ROLE_REMATERIALISED)
            cone_add(&own, &cones[operand]);
        else if (ir_has_levels(ir_get(placed->proc, operand)->location))
            cone_add_source(&own, operand);
    }
    cones[id] = own;
    if (value->op == IR_SHIFT || value->op == IR_LEVEL)
        return ROLE_REMATERIALISED;
    if (must_materialise[id] || own.is_too_wide ||
        (is_shared_by_passes[id] && ir_has_levels(value->location) && !suits_each_pass(placed, &own)))
        return ROLE_MATERIALISED;
    if (!ir_has_levels(value->location) && placed->is_tile && placement_is_wide(placed, id)) /* it saves a barrier */
        return own.cost <= MOST_COST_ACROSS_BARRIER ? ROLE_REMATERIALISED : ROLE_MATERIALISED;
    if (!ir_has_levels(value->location)) /* of these, only sums on the number of levels, such as `levels - 1` */
        return value->location == IR_SCALAR && !placed->scopes[id] && own.cost <= CONE_MOST_COST ? ROLE_REMATERIALISED
                                                                                                 : ROLE_MATERIALISED;
    const bool is_recomputed =
        placed->is_tile ? is_recomputed_in_tile(placed, value, &own, is_in_sweep[id] || placement_is_wide(placed, id))
                        : is_recomputed_in_march(placed, value, &own);
    return is_recomputed ? ROLE_REMATERIALISED : ROLE_MATERIALISED;
}

static ir_id term_of_sum(const ir_proc *proc, ir_id phi)
{
    const ir_value *sum = ir_get(proc, ir_get(proc, phi)->operands[IR_NEXT]);
    INVARIANT(sum->op == IR_ADD);
    const ir_id term = sum->operands[sum->operands[0] == phi];
    const ir_value *copy = ir_get(proc, term); /* unless the host or another kernel has computed it */
    return copy->op == IR_COPY ? copy->operands[0] : term;
}

static void find_sinks(placement *placed)
{
    const ir_proc *proc = placed->proc;
    VEC_EACH (store, &proc->stores)
        if (!placed->arrays[store->value])
            VEC_PUSH(placed->scratch, &placed->sinks, (pass_sink){.value = store->value, .store = store});
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *phi = ir_get(proc, id);
        if (phi->op != IR_PHI || !is_from_column_loop(placed, phi) || placed->arrays[id])
            continue;
        VEC_PUSH(placed->scratch, &placed->sinks, (pass_sink){.value = phi->operands[IR_START], .phi = id});
        pass_sink next = {.value = phi->operands[IR_NEXT], .phi = id, .is_next = true};
        next.is_sum = placement_is_side_by_side(placed, phi->operands[IR_PHI_LOOP]) && !placement_is_wide(placed, id);
        if (next.is_sum)
            next.value = term_of_sum(proc, id);
        VEC_PUSH(placed->scratch, &placed->sinks, next);
    }
}

static void find_profiles(placement *placed)
{
    const ir_proc *proc = placed->proc;
    bool *varies = ARENA_ARRAY(placed->scratch, bool, proc->values.count); /* from column to column */
    for (ir_id id = 1; id < proc->values.count; id++) {
        const ir_value *value = ir_get(proc, id);
        bool reads_profile =
            value->op == IR_FIELD && proc->arguments.items[value->index].is_profile && ir_has_levels(value->location);
        varies[id] =
            !reads_profile && placed->roles[id] != ROLE_UNIFORM && !cone_can_hold(value) && value->op != IR_COPY;
        varies[id] |= placement_is_wide(placed, id);
        for (int i = 0; i < value->operand_count && !varies[id]; i++) {
            varies[id] = varies[value->operands[i]];
            reads_profile |= placed->is_profile[value->operands[i]];
        }
        /* What depends only on the level is a profile too if it is materialised, where a profile may read it. */
        const bool is_materialised = placed->roles[id] == ROLE_MATERIALISED && ir_has_levels(value->location);
        placed->is_profile[id] = (reads_profile || is_materialised) && !varies[id];
        varies[id] |=
            placed->roles[id] == ROLE_MATERIALISED && !placed->is_profile[id]; /* each column has its own buffer */
    }
}

/* By id: whether it is on the cycle of a tile's sweep. */
static bool *find_sweeps(const placement *placed)
{
    const ir_proc *proc = placed->proc;
    bool *is_in_sweep = ARENA_ARRAY(placed->scratch, bool, proc->values.count);
    if (!placed->is_tile)
        return is_in_sweep;
    const bool *is_live = ir_find_live(proc, placed->scratch);
    const int *clusters = ir_find_order(proc, is_live, placed->scopes, placed->scratch).clusters;
    bool *has_carry = ARENA_ARRAY(placed->scratch, bool, proc->values.count);
    for (ir_id id = 1; id < proc->values.count; id++)
        has_carry[clusters[id]] |= ir_get(proc, id)->op == IR_CARRY;
    for (ir_id id = 1; id < proc->values.count; id++)
        is_in_sweep[id] = has_carry[clusters[id]];
    return is_in_sweep;
}

/* By id: whether a counted loop, which may be long, reads it from outside. */
static bool *find_shared_by_passes(const placement *placed)
{
    const ir_proc *proc = placed->proc;
    bool *is_shared = ARENA_ARRAY(placed->scratch, bool, proc->values.count);
    for (ir_id id = proc->values.count - 1; id > 0; id--) {
        const ir_value *value = ir_get(proc, id);
        const bool is_in_loop = value->op != IR_PHI && ir_is_counted_loop(ir_get(proc, placed->owners[id]));
        for (int i = 0; i < value->operand_count; i++)
            is_shared[value->operands[i]] |= (is_in_loop && placed->owners[value->operands[i]] != placed->owners[id]) ||
                                             (is_shared[id] && value->op == IR_SHIFT);
    }
    return is_shared;
}

/* A sweep's few threads would wait for each level of a field, so all the threads copy it to a buffer first. */
static void stage_sweep_inputs(placement *placed, const bool *is_in_sweep)
{
    const ir_proc *proc = placed->proc;
    bool *is_input = ARENA_ARRAY(placed->scratch, bool, proc->values.count);
    for (ir_id id = proc->values.count - 1; id > 0; id--) {
        const ir_value *value = ir_get(proc, id);
        if ((value->op == IR_FIELD || value->op == IR_READ) && is_input[id])
            placed->roles[id] = ROLE_MATERIALISED;
        const bool passes_on = is_in_sweep[id] || (is_input[id] && placed->roles[id] == ROLE_REMATERIALISED);
        for (int i = 0; passes_on && i < value->operand_count; i++)
            is_input[value->operands[i]] = true;
    }
}

void placement_assign_roles(placement *placed)
{
    const ir_proc *proc = placed->proc;
    const int count = proc->values.count;
    placed->owners = ARENA_ARRAY(placed->scratch, ir_id, count);
    placed->roles = ARENA_ARRAY(placed->scratch, value_role, count);
    placed->is_profile = ARENA_ARRAY(placed->scratch, bool, count);
    for (ir_id id = 1; id < count; id++) {
        ir_id owner = placed->scopes[id];
        while (owner && !ir_is_column_loop(ir_get(proc, owner)))
            owner = placed->scopes[owner];
        placed->owners[id] = owner;
    }

    placed->arrays = ir_find_arrays(proc, placed->scratch);
    placed->is_uniform = ir_find_uniform(proc, placed->scopes, placed->scratch);
    bool *is_overwritten = ARENA_ARRAY(placed->scratch, bool, proc->arguments.count);
    VEC_EACH (store, &proc->stores)
        is_overwritten[store->argument] = true;

    /* What overwrites a field or a phi is materialised, so that its write can wait for the old value's last reader. */
    find_sinks(placed);
    bool *must_materialise = ARENA_ARRAY(placed->scratch, bool, count);
    VEC_EACH (sink, &placed->sinks)
        must_materialise[sink->value] |= sink->store || (sink->is_next && !sink->is_sum);
    VEC_EACH (value, &proc->values) /* and `at` can only read memory */
        if (value->op == IR_AT)
            must_materialise[value->operands[0]] = true;

    const bool *is_in_sweep = find_sweeps(placed);
    const bool *is_shared_by_passes = find_shared_by_passes(placed);
    cone *cones = ARENA_ARRAY(placed->scratch, cone, count);
    for (ir_id id = 1; id < count; id++)
        placed->roles[id] = is_resident_element(placed, id, is_overwritten) && !must_materialise[id]
                                ? ROLE_RESIDENT
                                : role_of(placed, id, cones, must_materialise, is_in_sweep, is_shared_by_passes);
    if (placed->is_tile && !proc->options->no_shared)
        stage_sweep_inputs(placed, is_in_sweep);
    if (placed->has_staging)
        find_profiles(placed);
}
