/* Part of fuse_cpu.h: cuts a grid into tiles, and shares them among threads. */
#ifndef FUSE_CPU_TILES_H
#define FUSE_CPU_TILES_H

enum {
    FUSE_CACHE_BYTES = 320 * 1024, /* somewhat less than a small second-level cache */
    FUSE_ROW_BYTES = 16 * 1024,
    FUSE_LIGHT_ROW_BYTES = 4096, /* one way of a first-level cache, where a stencil then finds its neighbours */
    FUSE_LONG_ROW_BYTES = 1024,  /* beyond which a march goes in bands */
    FUSE_BAND_BYTES = 256,
    FUSE_WHOLE_COLUMNS = 64,     /* in a tile whose lanes are levels */
    FUSE_STREAMED_COLUMNS = 256, /* likewise, if it keeps none of them */
    FUSE_COST_PER_THREAD = 1 << 16,
    FUSE_CHUNKS_PER_THREAD = 16
};

/* A band's rows share what may be in flight. */
V_INLINE void fuse_aim_prefetches(const fuse_job *job, fuse_tile *tile, int rows_together)
{
    tile->along = job->bytes_ahead / rows_together / (int32_t)sizeof(fuse_real);
    const bool is_long = tile->width > tile->along;
    tile->turn = job->is_flat ? tile->width : tile->width - tile->along;
    tile->levels_ahead = is_long ? rows_together : (int32_t)(tile->along + tile->width / 2) / tile->width;
    tile->back = is_long ? tile->turn : 0;
    /* Rows that lie apart would compete for the same sets of the cache while they waited. */
    tile->head_start = !is_long && tile->width == job->block ? job->kernel->head_start : 0;
}

V_OUTLINE void fuse_run_in_place(const fuse_job *job, fuse_tile *tile, fuse_span span, fuse_span next)
{
    const fuse_cpu_kernel *kernel = job->kernel;
    tile->width = tile->columns = span.count;
    tile->block = span.block;
    tile->first = span.first;
    for (int i = 0; i < kernel->plane_count; i++) {
        char *start = fuse_span_start(&tile->routes[i], span);
        if (job->has_whole_columns)
            tile->planes[i] = start;
        else
            fuse_aim_plane(job, tile, i, start, job->block);
        tile->wanted_planes[i] = (intptr_t)tile->planes[i];
        tile->wanted_planes[kernel->plane_count + i] =
            tile->wanted_planes[i] + (fuse_span_start(&tile->routes[i], next) - start);
    }
    const bool has_bands = kernel->band > 1 && span.count * sizeof(fuse_real) > FUSE_LONG_ROW_BYTES;
    fuse_aim_prefetches(job, tile, has_bands ? kernel->band : 1);
    /* A strip's prefetches all go the same way, so a row is cut where they turn. */
    const int32_t narrowest = FUSE_BAND_BYTES / sizeof(fuse_real);
    tile->band_levels = has_bands ? kernel->band : tile->turn > 0 ? 1 : job->levels;
    tile->band_columns = has_bands        ? narrowest
                         : tile->turn > 0 ? fuse_max_int((int32_t)tile->turn, narrowest)
                                          : span.count;
    kernel->run(tile, job->arguments);
}

V_INLINE fuse_span fuse_span_at(const fuse_job *job, int64_t block, int64_t first)
{
    const int64_t left = job->columns - block * job->block, in_block = left < job->block ? left : job->block;
    const fuse_span span = {block, first, in_block - first < job->width ? (int32_t)(in_block - first) : job->width};
    return span;
}

/* The one after the last tile is itself. */
V_INLINE fuse_span fuse_span_after(const fuse_job *job, fuse_span span)
{
    const bool ends_block = span.first + span.count == job->block;
    if (span.block * job->block + span.first + span.count == job->columns)
        return span;
    return fuse_span_at(job, span.block + ends_block, ends_block ? 0 : span.first + span.count);
}

/* A kernel fetches only the fields that have levels. Without this, each tile would start by waiting for memory. */
V_INLINE void fuse_prefetch_column_fields(const fuse_job *job, const fuse_tile *tile, fuse_span next)
{
    for (int i = 0; i < job->kernel->plane_count; i++)
        if (job->planes[i].location == FUSE_ON_COLUMNS)
            for (int at = 0; at < next.count * job->planes[i].bytes; at += FUSE_CACHE_LINE)
                v_prefetch((intptr_t)fuse_span_start(&tile->routes[i], next) + at);
}

V_INLINE void fuse_run_tile(const fuse_job *job, fuse_tile *tile, fuse_span span, fuse_span next)
{
    if (job->kernel->prefetches && !job->is_flat)
        fuse_prefetch_column_fields(job, tile, next);
    if (job->is_transposed) {
        fuse_run_packed(job, tile, span, next);
        return;
    }
    const fuse_span whole = {span.block, span.first,
                             job->has_whole_columns ? span.count : span.count / FUSE_LANES * FUSE_LANES};
    const fuse_span ragged = {span.block, span.first + whole.count, span.count - whole.count};
    if (whole.count > 0)
        fuse_run_in_place(job, tile, whole, next);
    if (ragged.count > 0)
        fuse_run_packed(job, tile, ragged, ragged);
}

V_INLINE int64_t fuse_widest_tile(const fuse_job *job)
{
    const fuse_cpu_kernel *kernel = job->kernel;
    if (job->is_transposed)
        return FUSE_TRANSPOSED_ROW_BYTES / sizeof(fuse_real);
    if (job->has_whole_columns)
        return kernel->is_light && !kernel->level_buffers ? FUSE_STREAMED_COLUMNS : FUSE_WHOLE_COLUMNS;
    return (kernel->is_light && !job->is_flat ? FUSE_LIGHT_ROW_BYTES : FUSE_ROW_BYTES) / (int64_t)sizeof(fuse_real);
}

/* Rows long enough to stream, while what a tile keeps between levels and passes stays in the cache. */
V_INLINE int32_t fuse_choose_width(const fuse_job *job, int threads)
{
    const fuse_cpu_kernel *kernel = job->kernel;
    const int64_t planes =
        kernel->level_buffers + (job->is_transposed ? kernel->plane_count : kernel->fields_as_buffers);
    const int64_t kept = job->is_flat ? 0 : planes * (job->levels + 1LL) + kernel->windows;
    int64_t width = fuse_widest_tile(job);
    /* The fields' own rows should stay there too, but not at the price of rows that use only part of each page. */
    if (!job->is_flat && width * sizeof(fuse_real) == FUSE_ROW_BYTES &&
        (kept + 2LL * kernel->plane_count) * FUSE_ROW_BYTES > FUSE_CACHE_BYTES)
        width /= 2;
    while (width > 2 * FUSE_LANES && (kept * width * (int64_t)sizeof(fuse_real) > FUSE_CACHE_BYTES ||
                                      (threads > 1 && job->columns < 4 * width * threads)))
        width /= 2;
    width = kernel->most_columns ? kernel->most_columns : width;
    if (kernel->is_narrow)
        width = fuse_min_int((int32_t)width, FUSE_NARROW_VECTORS * FUSE_LANES);
    return (int32_t)(width < job->block ? width : fuse_round_up(job->block, FUSE_LANES));
}

V_INLINE int32_t fuse_choose_bytes_ahead(const fuse_job *job)
{
    int streams = 0;
    for (int i = 0; i < job->kernel->plane_count; i++)
        streams += job->planes[i].location != FUSE_ON_COLUMNS;
    return fuse_bytes_ahead(streams);
}

V_INLINE int fuse_choose_threads(const fuse_context *ctx, const fuse_job *job)
{
#ifdef _OPENMP
    if (omp_in_parallel() && !fuse_host_threads(ctx))
        return 1; /* the host shares out the work itself */
    const int most = fuse_host_threads(ctx) ? fuse_host_threads(ctx) : omp_get_max_threads();
    const double worthwhile = (double)job->columns * (job->levels + 1) * job->kernel->cost / FUSE_COST_PER_THREAD;
    return worthwhile < most ? (int)worthwhile + 1 : most;
#else
    (void)ctx;
    (void)job;
    return 1;
#endif
}

/* A pointwise kernel takes each block as one long row, unless padding lies between its levels. */
V_INLINE fuse_job fuse_describe_job(const fuse_grid *grid, const fuse_cpu_kernel *kernel)
{
    fuse_job job = {.kernel = kernel, .columns = grid->columns, .levels = grid->levels};
    job.block = grid->block ? grid->block : grid->columns;
    job.joins_blocks = FUSE_LEVEL_FASTEST && job.block == 1 && job.columns > 1 && kernel->lanes != FUSE_LEVEL_LANES;
    job.block = job.joins_blocks ? job.columns : job.block;
    job.is_flat =
        kernel->lanes == FUSE_POINT_LANES && !job.joins_blocks && (FUSE_LEVEL_FASTEST || job.columns % job.block == 0);
    job.has_whole_columns = FUSE_LEVEL_FASTEST && !job.is_flat;
    job.is_transposed = job.has_whole_columns && kernel->lanes != FUSE_LEVEL_LANES;
    if (job.is_flat) {
        const int is_on_faces = kernel->location == FUSE_ON_FACES;
        job.columns *= grid->levels + is_on_faces;
        job.block *= grid->levels + is_on_faces;
        job.levels = 1 - is_on_faces;
    }
    return job;
}

/* A thread's scratch. Returns its size; with a null `memory`, only that. */
V_INLINE int64_t fuse_lay_out_scratch(const fuse_job *job, char *memory, fuse_tile *tile)
{
    const fuse_cpu_kernel *kernel = job->kernel;
    const int64_t row = job->width * (int64_t)sizeof(fuse_real);
    const int64_t sizes[] = {kernel->plane_count * (int64_t)sizeof(void *),
                             kernel->plane_count * (int64_t)sizeof(intptr_t) * 2,
                             kernel->windows * row,
                             kernel->column_buffers * row,
                             kernel->level_buffers * (job->levels + 1LL) * row,
                             kernel->plane_count * fuse_packed_plane_bytes(job),
                             kernel->plane_count * (int64_t)sizeof(fuse_route)};
    enum { PARTS = sizeof sizes / sizeof *sizes };
    int64_t starts[PARTS + 1] = {0};
    for (int i = 0; i < PARTS; i++)
        starts[i + 1] = starts[i] + fuse_round_up(sizes[i], FUSE_CACHE_LINE);
    if (memory) {
        tile->levels = job->levels;
        tile->planes = (void **)memory;
        tile->wanted_planes = (intptr_t *)(memory + starts[1]);
        tile->plane_count = kernel->plane_count;
        tile->windows = memory + starts[2];
        tile->column_cells = (fuse_real *)(memory + starts[3]);
        tile->level_cells = (fuse_real *)(memory + starts[4]);
        tile->routes = (fuse_route *)(memory + starts[6]);
        for (int i = 0; i < kernel->plane_count; i++) {
            tile->routes[i] = fuse_find_route(job, &job->planes[i]);
            fuse_route_through_copy(job, &job->planes[i], &tile->routes[i],
                                    memory + starts[5] + i * fuse_packed_plane_bytes(job));
        }
    }
    return fuse_round_up(starts[PARTS], 4096);
}

/* Each chunk is shorter than the one before, so that the threads end together. */
V_INLINE int64_t fuse_first_tile(const fuse_job *job, int64_t chunk, int64_t chunks)
{
    return job->tile_count - job->tile_count * (chunks - chunk) * (chunks - chunk) / (chunks * chunks);
}

V_OUTLINE void fuse_run_chunk(const fuse_job *job, char *scratch, int64_t chunk, int64_t chunks)
{
    /* A march starts up to a level early, and faces have one more, so it goes a little faster to reach the end. */
    fuse_tile tile = {.job = job, .pace = job->pace + 1 + 3 * 256 / (job->levels + 1)};
    fuse_lay_out_scratch(job, scratch, &tile);
    const int64_t first = fuse_first_tile(job, chunk, chunks), end = fuse_first_tile(job, chunk + 1, chunks);
    fuse_span span = fuse_span_at(job, first / job->tiles_per_block, first % job->tiles_per_block * job->width);
    for (int64_t index = first; index < end; index++) {
        const fuse_span next = fuse_span_after(job, span);
        fuse_run_tile(job, &tile, span, next);
        span = next;
    }
}

V_OUTLINE fuse_status fuse_run_on_cpu(fuse_context *ctx, const fuse_grid *grid, const fuse_cpu_kernel *kernel,
                                      const fuse_plane *planes, const void *arguments)
{
    fuse_job job = fuse_describe_job(grid, kernel);
    if (job.columns == 0)
        return FUSE_OK;
    job.planes = planes;
    job.arguments = arguments;
    const int threads = fuse_choose_threads(ctx, &job);
    job.width = fuse_choose_width(&job, threads);
    job.bytes_ahead = fuse_choose_bytes_ahead(&job);
    job.pace = fuse_choose_pace(&job);
    job.packed_width = job.is_transposed ? job.width : FUSE_LANES;
    job.tiles_per_block = (job.block + job.width - 1) / job.width;
    job.tile_count =
        job.columns / job.block * job.tiles_per_block + (job.columns % job.block + job.width - 1) / job.width;

    const int64_t bytes = fuse_lay_out_scratch(&job, NULL, NULL);
    char *scratch = (char *)fuse_host_scratch(ctx, 0, (size_t)(bytes * threads));
    if (!scratch)
        return FUSE_OUT_OF_MEMORY;
    if (threads == 1)
        fuse_run_chunk(&job, scratch, 0, 1);
#ifdef _OPENMP
    /* Columns differ in their work, so the threads take chunks as they go. */
    const int chunks = threads * FUSE_CHUNKS_PER_THREAD;
    if (threads > 1) {
        const fuse_modes caller = fuse_save_modes();
#pragma omp parallel num_threads(threads)
        {
            const fuse_modes own = fuse_save_modes();
            fuse_enter_modes(&caller);
#pragma omp for schedule(dynamic) nowait
            for (int chunk = 0; chunk < chunks; chunk++)
                fuse_run_chunk(&job, scratch + bytes * omp_get_thread_num(), chunk, chunks);
            fuse_restore_modes(&own);
        }
    }
#endif
    return FUSE_OK;
}

#endif
