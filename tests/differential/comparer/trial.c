#include "trial.h"

#include <string.h>

int random_below(uint64_t *state, int limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (int)((*state >> 33) % (uint64_t)limit);
}

#define ONE_OF(state, ...) ((const int[]){__VA_ARGS__})[random_below(state, COUNT_OF(((const int[]){__VA_ARGS__})))]

/* Short columns, where the ends meet; usual ones; many columns; and now and then columns too tall for a block. */
static fuse_grid choose_grid(uint64_t *state, int which, int min_levels, bool is_cpu)
{
    fuse_grid grid = {0};
    if (which == 0) {
        grid.levels = min_levels + ONE_OF(state, 0, 0, 1);
        grid.columns = ONE_OF(state, 1, 5, 17, 35);
    } else if (which == 1) {
        grid.levels = 3 + random_below(state, 14);
        grid.columns = 2 + random_below(state, 20);
    } else if (which == 2) {
        grid.levels = 2 + random_below(state, 4);
        grid.columns = random_below(state, 5) ? ONE_OF(state, 32, 33, 47, 70)
                       : is_cpu               ? ONE_OF(state, 131, 270, 640, 1100)
                                              : ONE_OF(state, 131, 270);
    } else {
        grid.levels =
            random_below(state, 16) ? ONE_OF(state, 17, 31, 32, 33, 63, 64, 70, 137) : ONE_OF(state, 300, 1030);
        grid.levels += random_below(state, 3) ? 0 : random_below(state, 16);
        grid.columns = 1 + random_below(state, 1 + 400 / grid.levels);
        if (is_cpu && grid.levels < 40 && random_below(state, 2))
            grid.columns += 16; /* so that whole vectors of columns are transposed */
    }
    grid.levels = max_int(grid.levels, min_levels);
    return grid;
}

static void put(const field *to, size_t index, double number)
{
    if (to->argument->type == IR_BOOL)
        ((uint8_t *)to->input)[index] = (uint8_t)number;
    else if (to->argument->type == IR_INT)
        ((int32_t *)to->input)[index] = (int32_t)number;
    else if (to->element_bytes == sizeof(float))
        ((float *)to->input)[index] = (float)number;
    else
        ((double *)to->input)[index] = number;
}

double field_get(const field *of, const char *data, size_t index)
{
    if (of->argument->type == IR_BOOL)
        return ((const uint8_t *)data)[index];
    if (of->argument->type == IR_INT)
        return ((const int32_t *)data)[index];
    return of->element_bytes == sizeof(float) ? ((const float *)data)[index] : ((const double *)data)[index];
}

size_t field_dense_index(const trial *run, const field *of, size_t column, size_t component, size_t k)
{
    const config *options = run->proc->options;
    const size_t block = of->slab / of->levels, lane = column % block;
    const size_t level = options->is_top_down && !of->argument->table_rank ? of->levels - 1 - k : k;
    return (column / block * of->components + component) * of->slab +
           (options->is_level_fastest ? lane * of->levels + level : level * block + lane);
}

/* Some reals are halves, so that comparisons tie. */
static double random_value(ir_type type, uint64_t *state)
{
    return type == IR_BOOL          ? random_below(state, 2)
           : type == IR_INT         ? random_below(state, 8) - 2
           : random_below(state, 6) ? random_below(state, 4001) / 1000.0 - 2
                                    : random_below(state, 7) / 2.0 - 1.5;
}

static void fill_heights(const trial *run, const field *to, size_t column, uint64_t *state)
{
    double height = random_below(state, 5);
    for (size_t k = 0; k < to->levels; k++) {
        put(to, field_dense_index(run, to, column, 0, k), height);
        height += 0.3 + random_below(state, 100) / 70.0;
    }
}

/* Column by column, so that the numbers are the same in every layout; the padding comes last. */
static void fill(const trial *run, const field *to, bool is_heights, uint64_t *state)
{
    const size_t components = to->components;
    for (size_t column = 0; column < to->slab / to->levels * (to->slab_count / components); column++) {
        if (is_heights)
            fill_heights(run, to, column, state);
        for (size_t i = 0; i < components * to->levels && !is_heights; i++)
            put(to, field_dense_index(run, to, column, i / to->levels, i % to->levels),
                random_value(to->argument->type, state));
    }
}

/* A free extent depends on its argument's name alone. Those of fields stay short where the grid is large. */
static int choose_extent(const trial *run, int index, int dimension, uint64_t seed)
{
    const ir_extent extent = ir_extent_like(run->proc, index, dimension);
    if (extent.kind == IR_EXTENT_CONSTANT)
        return extent.count;
    const ir_argument *owner = &run->proc->arguments.items[extent.argument];
    uint64_t state = (seed + (uint64_t)extent.dimension) ^ hash_bytes(owner->name, strlen(owner->name));
    if (owner->table_rank || run->grid.columns * run->grid.levels > 500)
        return 1 + random_below(&state, 5);
    return ONE_OF(&state, 1, 2, 3, 7, 8, 9, 17, 35);
}

/* The numbers depend on the argument's name alone, so they stay the same while a program shrinks. */
static field make_field(const trial *run, int index, uint64_t seed)
{
    const ir_argument *argument = &run->proc->arguments.items[index];
    const config *options = run->proc->options;
    uint64_t state = seed ^ hash_bytes(argument->name, strlen(argument->name));
    const size_t block = (size_t)(run->grid.block ? run->grid.block : run->grid.columns);
    const size_t levels =
        ir_has_levels(argument->location) ? (size_t)run->grid.levels + (argument->location == IR_FACE) : 1;
    int64_t *extents = ARENA_ARRAY(run->memory, int64_t, ir_rank(argument));
    size_t elements = 1;
    for (int i = 0; i < ir_rank(argument); i++) {
        extents[i] = choose_extent(run, index, i, seed);
        elements *= (size_t)extents[i];
    }
    const size_t components = argument->table_rank ? 1 : elements;
    const size_t blocks =
        argument->is_profile || argument->table_rank ? 1 : ((size_t)run->grid.columns - 1) / block + 1;
    field made = {.argument = argument,
                  .element_bytes = argument->type == IR_REAL  ? (size_t)config_real_bytes(options)
                                   : argument->type == IR_INT ? sizeof(int32_t)
                                                              : 1,
                  .extents = extents,
                  .components = components,
                  .levels = levels,
                  .slab = argument->is_profile ? levels : levels * block,
                  .slab_count = blocks * components};
    if (argument->table_rank)
        made.slab = made.levels = elements;
    const bool has_gaps = options->strides && index != IR_HEIGHTS && !argument->table_rank;
    made.component_stride = made.slab + (size_t)(has_gaps * random_below(&state, 4));
    made.block_stride = made.component_stride * components + (size_t)(has_gaps * random_below(&state, 9));
    made.strided_elements = (blocks - 1) * made.block_stride + (components - 1) * made.component_stride + made.slab;
    made.input = arena_alloc(run->memory, made.slab * made.slab_count, made.element_bytes);
    fill(run, &made, index == IR_HEIGHTS, &state);
    return made;
}

trial trial_create(arena *memory, const ir_program *program, const ir_proc *proc, int which, bool is_cpu,
                   uint64_t *state, uint64_t *sharing)
{
    trial run = {program, proc, choose_grid(state, which, proc->min_levels, is_cpu),
                 ARENA_ARRAY(memory, field, proc->arguments.count), memory};
    run.grid.block = ONE_OF(sharing, 0, 0, 0, 0, 1, 3, 4, 8, 16, 19, 32, 80);
    for (int i = 0; i < proc->arguments.count; i++)
        run.fields[i] = make_field(&run, i, *state);
    return run;
}

char **trial_evaluate(const trial *run, eval_noise *noise, arena *memory)
{
    double *params = ARENA_ARRAY(memory, double, run->program->slot_count);
    VEC_EACH (param, &run->program->params)
        memcpy(params + param->first_slot, param->defaults, (size_t)param->count * sizeof(double));
    char **results = ARENA_ARRAY(memory, char *, run->proc->arguments.count);
    eval_argument *arguments = ARENA_ARRAY(memory, eval_argument, run->proc->arguments.count);
    for (int i = 0; i < run->proc->arguments.count; i++) {
        const field *each = &run->fields[i];
        results[i] = arena_copy(memory, each->input, each->slab * each->slab_count, each->element_bytes);
        arguments[i] = (eval_argument){results[i], each->extents};
    }
    const eval_call call = {.columns = run->grid.columns,
                            .levels = run->grid.levels,
                            .block = run->grid.block,
                            .arguments = arguments,
                            .params = params,
                            .noise = noise};
    eval_run(run->program, run->proc, &call);
    return results;
}

static size_t slab_start(const field *of, size_t slab)
{
    const size_t components = of->components;
    return slab / components * of->block_stride + slab % components * of->component_stride;
}

static char *spread(const trial *run, const field *of, const char *dense)
{
    const size_t size = of->element_bytes;
    char *strided = arena_alloc(run->memory, of->strided_elements, size);
    for (size_t i = 0; i < of->slab_count; i++)
        memcpy(strided + slab_start(of, i) * size, dense + i * of->slab * size, of->slab * size);
    return strided;
}

char *field_with_strides(const trial *run, const field *of)
{
    return spread(run, of, of->input);
}

char *field_without_strides(const trial *run, const field *of, const char *strided)
{
    const size_t size = of->element_bytes;
    char *dense = arena_alloc(run->memory, of->slab * of->slab_count, size);
    for (size_t i = 0; i < of->slab_count; i++)
        memcpy(dense + i * of->slab * size, strided + slab_start(of, i) * size, of->slab * size);
    return memcmp(spread(run, of, dense), strided, of->strided_elements * size) == 0 ? dense : NULL;
}
