/* Part of fuse_cpu.h: runs a kernel on a copy of a tile, which is transposed, or padded to whole vectors, or both. */
#ifndef FUSE_CPU_PACKING_H
#define FUSE_CPU_PACKING_H

V_INLINE int64_t fuse_packed_plane_bytes(const fuse_job *job)
{
    /* An odd number of lines, so that the planes fall in different sets of the cache. */
    const int64_t bytes = (job->levels + 1LL) * job->packed_width * (int64_t)sizeof(fuse_real);
    return (fuse_round_up(bytes, FUSE_CACHE_LINE) / FUSE_CACHE_LINE | 1) * FUSE_CACHE_LINE;
}

V_INLINE int fuse_count_copies(const fuse_plane *plane)
{
    return plane->use == (FUSE_LOADS | FUSE_STORES) ? 2 : 1;
}

V_INLINE bool fuse_goes_by_squares(const fuse_job *job, const fuse_plane *plane, const fuse_route *route)
{
    return job->is_transposed && plane->bytes == sizeof(fuse_real) && route->levels >= FUSE_LANES;
}

/* The 256ths of the next tile that the kernel fetches: its share of the time, and what the transposes cannot take. */
V_INLINE int32_t fuse_choose_pace(const fuse_job *job)
{
    enum { TRANSPOSE_COST = 6 }; /* of a point, in additions */
    int64_t cost = job->kernel->cost;
    for (const fuse_plane *plane = job->planes; plane < job->planes + job->kernel->plane_count; plane++)
        if (plane->location != FUSE_ON_COLUMNS && job->kernel->prefetches)
            cost += fuse_count_copies(plane) * (int64_t)TRANSPOSE_COST;
    return fuse_max_int((int32_t)(256LL * job->kernel->cost / (cost ? cost : 1)), 128);
}

V_INLINE void fuse_route_through_copy(const fuse_job *job, const fuse_plane *plane, fuse_route *route, char *packed)
{
    route->packed = packed;
    if (!fuse_goes_by_squares(job, plane, route))
        return;
    const int64_t requests = (int64_t)v_count_transpose_requests(route->levels) * (job->width / FUSE_LANES);
    const int64_t bytes = (int64_t)job->width * route->levels * plane->bytes * (256 - job->pace) / 256;
    route->fetch_step = bytes / fuse_count_copies(plane) / requests;
    route->fetched = route->fetch_step * requests;
}

/* Going in, the padding repeats the last column. */
V_OUTLINE void fuse_copy_values(const fuse_job *job, const fuse_tile *tile, int index, char *host, bool is_inward)
{
    const fuse_route *route = &tile->routes[index];
    const int bytes = job->planes[index].bytes, columns = tile->columns;
    const int64_t level_bytes = (job->is_transposed ? 1 : job->block) * bytes;
    for (int64_t k = 0; k < route->levels; k++)
        for (int c = 0; c < (is_inward ? tile->width : columns); c++) {
            char *outer = host + (c < columns ? c : columns - 1) * route->column_bytes + k * level_bytes;
            char *inner = route->packed + (k * tile->width + c) * bytes;
            char *to = is_inward ? inner : outer;
            const char *from = is_inward ? outer : inner;
            if (bytes == 8)
                memcpy(to, from, 8);
            else if (bytes == 4)
                memcpy(to, from, 4);
            else
                *to = *from;
        }
}

/* Between the host's field and its packed plane. A transpose also fetches its part of the next tile. */
V_INLINE void fuse_copy_plane(const fuse_job *job, const fuse_tile *tile, int index, char *host, intptr_t wanted,
                              bool is_inward)
{
    const fuse_route *route = &tile->routes[index];
    const int bytes = job->planes[index].bytes;
    if (tile->columns == tile->width && route->levels == 1 && route->column_bytes == bytes) {
        memcpy(is_inward ? route->packed : host, is_inward ? host : route->packed, (size_t)tile->width * bytes);
        return;
    }
    if (tile->columns < tile->width || !fuse_goes_by_squares(job, &job->planes[index], route)) {
        fuse_copy_values(job, tile, index, host, is_inward);
        return;
    }
    const int64_t step = route->column_bytes / (int64_t)sizeof(fuse_real);
    for (int64_t c = 0; c < tile->width; c += FUSE_LANES)
        wanted = (is_inward ? v_columns_to_rows : v_rows_to_columns)((fuse_real *)host + c * step, step,
                                                                     (fuse_real *)route->packed + c, tile->width,
                                                                     route->levels, wanted, route->fetch_step);
}

/* The copies of a plane fetch the first part of it for the next tile, and the kernel fetches the rest. */
V_OUTLINE void fuse_run_packed(const fuse_job *job, fuse_tile *tile, fuse_span span, fuse_span next)
{
    tile->width = tile->band_columns = (int32_t)fuse_round_up(span.count, FUSE_LANES);
    tile->band_levels = job->levels;
    tile->columns = span.count;
    tile->block = span.block;
    tile->first = span.first;
    for (int i = 0; i < job->kernel->plane_count; i++) {
        const fuse_route *route = &tile->routes[i];
        const intptr_t wanted = (intptr_t)fuse_span_start(route, next);
        fuse_aim_plane(job, tile, i, route->packed, tile->width);
        tile->wanted_planes[i] = tile->wanted_planes[tile->plane_count + i] =
            wanted + fuse_count_copies(&job->planes[i]) * route->fetched;
        if (job->planes[i].use & FUSE_LOADS)
            fuse_copy_plane(job, tile, i, fuse_span_start(route, span), wanted, true);
    }
    job->kernel->run(tile, job->arguments);
    for (int i = 0; i < job->kernel->plane_count; i++) {
        const fuse_route *route = &tile->routes[i];
        if (job->planes[i].use & FUSE_STORES)
            fuse_copy_plane(job, tile, i, fuse_span_start(route, span), tile->wanted_planes[i] - route->fetched, false);
    }
}

#endif
