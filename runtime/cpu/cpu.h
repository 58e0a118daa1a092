/* Runs a CPU kernel over a grid. Define FUSE_F32, FUSE_LEVEL_FASTEST and FUSE_TOP_DOWN as 0 or 1 first.
 *
 * A kernel sees a tile: whole vectors of neighbouring columns, with `stride` values from one level to the next. In the
 * column-fastest layout that is the host's own memory. A level-fastest tile, and the ragged end of a block, are copied
 * into that form, padded with their last column so that every point takes the same code. A kernel whose lanes are
 * levels sees level-fastest columns as they are. */
#ifndef FUSE_CPU_H
#define FUSE_CPU_H

#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "core/core.h"
#include "cpu/simd.h"

typedef enum { FUSE_ON_COLUMNS, FUSE_ON_CENTERS, FUSE_ON_FACES } fuse_location;
typedef enum { FUSE_POINT_LANES, FUSE_COLUMN_LANES, FUSE_LEVEL_LANES } fuse_lanes;
enum { FUSE_LOADS = 1, FUSE_STORES = 2 };

/* One component of a field. */
typedef struct {
    const void *field;
    int32_t bytes; /* of an element */
    fuse_location location;
    int32_t use;
    int32_t component, components;
    fuse_strides strides;
} fuse_plane;

typedef struct {
    int32_t width;   /* in columns: a multiple of FUSE_LANES, unless the lanes are levels */
    int32_t columns; /* those of them that are not padding */
    int32_t levels;
    int64_t stride;
    void **planes; /* level 0 of the first column */

    int32_t band_levels, band_columns; /* that a march takes together */

    /* The value worth fetching is `along` values on in its row. From column `turn`, it is `levels_ahead` levels on in
     * the march's direction, and `back` values back; past the column's end, that is in the next tile. A later march
     * fetches `head_start` 256ths of that tile. */
    int64_t turn, along, back;
    int32_t levels_ahead, head_start;
    /* The addresses of the `plane_count` planes, and then of the next tile's. A transposed tile has those of the parts
     * of the next tile that the kernel fetches, which are `pace` 256ths of all. */
    intptr_t *wanted_planes;
    int64_t plane_count, pace;

    fuse_real *level_cells, *column_cells;
    void *windows;
    struct fuse_route *routes; /* by plane */

    /* For long arrays, which are used where they lie: the host's block, and the first column in it. */
    const struct fuse_job *job;
    int64_t block, first;
} fuse_tile;

typedef struct {
    void (*run)(const fuse_tile *tile, const void *arguments);
    fuse_lanes lanes;
    fuse_location location; /* of a pointwise kernel's fields */
    int32_t plane_count;
    int32_t level_buffers, column_buffers, windows;
    int32_t fields_as_buffers;
    int32_t cost;               /* of a point, in additions */
    int32_t most_columns, band; /* cpu_columns and cpu_band, of its schedule */
    bool is_light;              /* memory sets the pace of every march */
    bool is_narrow;             /* its cpu_narrow */
    bool prefetches;            /* its cpu_prefetch */
    int32_t head_start;         /* the 256ths of its work that are in the march that looks to the next tile */
} fuse_cpu_kernel;

V_INLINE void *fuse_level_buffer(const fuse_tile *tile, int slot)
{
    return tile->level_cells + (int64_t)slot * (tile->levels + 1) * tile->width;
}

V_INLINE void *fuse_column_buffer(const fuse_tile *tile, int slot)
{
    return tile->column_cells + (int64_t)slot * tile->width;
}

/* Outside the column any value will do, and the nearest level needs no branch. */
V_INLINE int32_t fuse_nearest_level(bool near_end, int32_t k, int32_t count)
{
    return near_end ? fuse_clamp_index(k, count) : k;
}

V_INLINE bool fuse_any_column(const uint8_t *flags, uint32_t width)
{
    return memchr(flags, 1, width) != NULL;
}

V_INLINE vint fuse_clamp_indices(vint index, int32_t count)
{
    return v_min_int(v_max_int(index, v_int(0)), v_int(count - 1));
}

V_INLINE vint fuse_stored_levels(vint k, int32_t count)
{
    return FUSE_TOP_DOWN ? v_sub_int(v_int(count - 1), fuse_clamp_indices(k, count)) : k;
}

/* A profile takes what a field of one column would. */
V_INLINE size_t fuse_scratch_bytes(const fuse_grid *grid, int fields, int profiles)
{
    const int64_t padded = grid->block ? (grid->columns + grid->block - 1) / grid->block * grid->block : grid->columns;
    return (size_t)(fields * fuse_scratch_field_cells(padded, grid->levels) +
                    profiles * fuse_scratch_field_cells(1, grid->levels)) *
           sizeof(fuse_real);
}

/* Each of these groups needs those before it. */
#include "cpu/job.h"
#include "cpu/limits.h"
#include "cpu/loops.h"
#include "cpu/prefetch.h"
#include "cpu/totals.h"

#include "cpu/arrays.h"
#include "cpu/level_lanes.h"
#include "cpu/packing.h"

#include "cpu/passes.h"
#include "cpu/tiles.h"

#endif
