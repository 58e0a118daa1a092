/* Part of fuse_cpu.h: one run of a kernel over a grid, and where its tiles lie in the host's fields. */
#ifndef FUSE_CPU_JOB_H
#define FUSE_CPU_JOB_H

typedef struct fuse_job {
    const fuse_cpu_kernel *kernel;
    const fuse_plane *planes;
    const void *arguments;
    int64_t columns, block;
    int32_t levels;
    bool is_flat, is_transposed, has_whole_columns; /* the last: each column is contiguous */
    bool joins_blocks;                              /* of one column each, so that a tile is wider than that */
    int32_t width, packed_width, bytes_ahead, pace;
    int64_t tiles_per_block, tile_count;
} fuse_job;

/* Some neighbouring columns of one block. */
typedef struct {
    int64_t block, first;
    int32_t count;
} fuse_span;

V_INLINE int64_t fuse_round_up(int64_t count, int64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

V_INLINE int32_t fuse_plane_levels(const fuse_job *job, const fuse_plane *plane)
{
    return plane->location == FUSE_ON_COLUMNS ? 1 : job->levels + (plane->location == FUSE_ON_FACES);
}

/* The values from one column to the next, in the host's field. */
V_INLINE int64_t fuse_column_step(const fuse_job *job, const fuse_plane *plane)
{
    const int64_t levels = fuse_plane_levels(job, plane);
    if (FUSE_LEVEL_FASTEST && job->joins_blocks)
        return plane->strides.block ? plane->strides.block : plane->components * levels;
    return job->has_whole_columns ? levels : 1;
}

/* The bytes from the start of the field to the first stored value of a span. */
V_INLINE int64_t fuse_plane_offset(const fuse_job *job, const fuse_plane *plane, fuse_span span)
{
    const int64_t size = fuse_plane_levels(job, plane) * (FUSE_LEVEL_FASTEST && job->joins_blocks ? 1 : job->block);
    const int64_t index = span.block * (plane->strides.block ? plane->strides.block : plane->components * size) +
                          plane->component * (plane->strides.component ? plane->strides.component : size) +
                          span.first * fuse_column_step(job, plane);
    return index * plane->bytes;
}

/* How to reach a plane's tiles. It is worked out once, since a narrow tile is soon done. */
typedef struct fuse_route {
    char *start;
    int64_t block_bytes, column_bytes;
    int32_t levels;
    char *packed;
    int64_t fetch_step, fetched; /* by each transpose, from the next tile: the bytes between requests, and in all */
} fuse_route;

V_INLINE fuse_route fuse_find_route(const fuse_job *job, const fuse_plane *plane)
{
    const int64_t offset = fuse_plane_offset(job, plane, (fuse_span){0});
    const fuse_route route = {.start = (char *)plane->field + offset,
                              .block_bytes = fuse_plane_offset(job, plane, (fuse_span){.block = 1}) - offset,
                              .column_bytes = fuse_column_step(job, plane) * plane->bytes,
                              .levels = fuse_plane_levels(job, plane)};
    return route;
}

V_INLINE char *fuse_span_start(const fuse_route *route, fuse_span span)
{
    return route->start + span.block * route->block_bytes + span.first * route->column_bytes;
}

/* Points the kernel at a plane whose rows are `row` values apart. */
V_INLINE void fuse_aim_plane(const fuse_job *job, fuse_tile *tile, int index, char *start, int64_t row)
{
    tile->planes[index] = start + fuse_stored_level(0, tile->routes[index].levels) * row * job->planes[index].bytes;
    tile->stride = FUSE_TOP_DOWN ? -row : row;
}

#endif
