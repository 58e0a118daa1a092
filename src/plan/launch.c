#include "plan/launch.h"

enum { KIB = 1024 };

const plan_device *plan_find_device(const config *options)
{
    static const plan_device devices[] = {
        {60, "P100", {56, 2048, 48 * KIB, 64 * KIB}, 8.8, 32, 64},
        {70, "V100", {80, 2048, 96 * KIB, 96 * KIB}, 7.4, 32, 64},
        {75, "T4", {40, 1024, 64 * KIB, 64 * KIB}, 5.0, 2, 64},
        {80, "A100", {108, 2048, 163 * KIB, 164 * KIB}, 10.2, 32, 64},
        {86, "A40", {84, 1536, 99 * KIB, 100 * KIB}, 4.8, 2, 128},
        {90, "H100", {132, 2048, 227 * KIB, 228 * KIB}, 14.5, 64, 128},
    };
    int newest = COUNT_OF(devices) - 1;
    while (newest > 0 && devices[newest].arch > options->arch)
        newest--;
    return &devices[newest];
}

static bool has_faces(const plan_kernel *kernel)
{
    VEC_EACH (place, &kernel->places)
        if (place->location == IR_FACE && place->is_written)
            return true;
    VEC_EACH (step, &kernel->steps)
        if (step->location == IR_FACE && (kernel->schedule == PLAN_TILE || kernel->schedule == PLAN_POINTWISE))
            return true;
    return false;
}

fuse_kernel plan_describe_launch(const plan_kernel *kernel)
{
    static const fuse_schedule schedules[] = {[PLAN_POINTWISE] = FUSE_POINTWISE,
                                              [PLAN_TILE] = FUSE_TILE,
                                              [PLAN_MARCH] = FUSE_MARCH,
                                              [PLAN_CHUNK] = FUSE_CHUNK};
    const config *options = kernel->ir->options;
    const bool is_tile = kernel->schedule == PLAN_TILE, is_chunk = kernel->schedule == PLAN_CHUNK;
    fuse_kernel launch = {.schedule = schedules[kernel->schedule],
                          .is_level_fastest = options->is_level_fastest,
                          .has_level_lanes = is_tile ? kernel->choice.lanes != PLAN_COLUMN_LANES
                                                     : is_chunk && options->is_level_fastest,
                          .has_faces = has_faces(kernel),
                          .columns = kernel->choice.columns,
                          .threads = kernel->choice.threads,
                          .passes = plan_has_passes_in_threads(kernel) ? kernel->choice.passes : 0,
                          .wide_level_buffers = kernel->wide_slot_counts[PLACE_LEVELS],
                          .wide_column_buffers = kernel->wide_slot_counts[PLACE_COLUMN],
                          .relay_slots = kernel->relay_slots,
                          .chunk_levels = is_chunk ? kernel->choice.batch : 0,
                          .max_threads = kernel->max_threads,
                          .max_threads_tall = kernel->max_threads_fallback,
                          .real_bytes = config_real_bytes(options),
                          .level_buffers = kernel->slot_counts[PLACE_LEVELS],
                          .column_buffers = is_tile ? kernel->slot_counts[PLACE_COLUMN] : kernel->spill_cells,
                          .profile_buffers = kernel->slot_counts[PLACE_PROFILE]};
    const bool has_buffers = launch.level_buffers || launch.profile_buffers || (is_tile && launch.column_buffers) ||
                             launch.wide_level_buffers || launch.wide_column_buffers;
    launch.usual_variant = has_buffers && options->no_shared ? NULL : kernel;
    launch.tall_variant = has_buffers || is_chunk ? kernel : NULL;
    VEC_EACH (step, &kernel->steps)
        launch.has_sweep |= step->kind == STEP_MARCH;
    return launch;
}
