/* Part of fuse_cpu.h: a kernel's requests to the cache, for what a later vector will need. */
#ifndef FUSE_CPU_PREFETCH_H
#define FUSE_CPU_PREFETCH_H

enum {
    FUSE_CACHE_LINE = 64,
    FUSE_LINES_IN_FLIGHT = 144, /* enough to hide the memory's latency, and a small part of a first-level cache */
    FUSE_FEWEST_LINES_AHEAD = 4,
    FUSE_MOST_LINES_AHEAD = 48
};

/* The fields that stream share what may be in flight. */
V_INLINE int32_t fuse_bytes_ahead(int streams)
{
    const int share = FUSE_LINES_IN_FLIGHT / fuse_max_int(streams, 1);
    return FUSE_CACHE_LINE * fuse_max_int(fuse_min_int(share, FUSE_MOST_LINES_AHEAD), FUSE_FEWEST_LINES_AHEAD);
}

/* A kernel's pointers to the fields that it only reads are const. */
#define FUSE_IS_WRITTEN_THROUGH(pointer)                                                                               \
    _Generic(pointer, fuse_real * : true, int32_t * : true, uint8_t * : true, default : false)

/* What one level of a march fetches once it has turned: so many values on, in one of the two tiles' sets of planes. */
typedef struct {
    int64_t values, planes;
} fuse_ahead;

/* For a march with `left` levels after this one, and `length` in all. Its lead shrinks as it uses up its head start. */
V_INLINE fuse_ahead fuse_look_ahead(const fuse_tile *tile, int direction, int32_t left, int32_t length)
{
    const int64_t lead = tile->levels_ahead + ((int64_t)left * tile->head_start >> 8), is_past_end = -(lead > left);
    const fuse_ahead ahead = {direction * (lead - (length & is_past_end)) * tile->stride - tile->back,
                              tile->plane_count & is_past_end};
    return ahead;
}

/* For a later march, which has done `done` levels and has no field to wait for. It gives the first march of the next
 * tile its head start. That one goes in `direction`, and its first level is `first` levels from this one. */
V_INLINE fuse_ahead fuse_look_to_next_tile(const fuse_tile *tile, int direction, int32_t first, int32_t done)
{
    const int64_t lead = tile->levels_ahead + ((int64_t)done * tile->head_start >> 8);
    const fuse_ahead ahead = {(first + direction * lead) * tile->stride, tile->plane_count};
    return ahead;
}

V_INLINE intptr_t fuse_wanted(const fuse_tile *tile, fuse_ahead ahead, int64_t column, int plane, int64_t index,
                              int64_t bytes)
{
    /* Given a test of the column, gcc would make two copies of the whole body. */
    const int64_t has_turned = (tile->turn - 1 - column) >> 63;
    const int64_t values = tile->along + ((ahead.values - tile->along) & has_turned);
    return v_opaque((tile->wanted_planes + (ahead.planes & has_turned))[plane] + values * bytes) + index * bytes;
}

/* For what lies `fuse_lead` ahead of column c, at that level. The vectors from `column` to c must go the same way. */
#define FUSE_PREFETCH(plane, values, level, column)                                                                    \
    v_prefetch_for(FUSE_IS_WRITTEN_THROUGH(values),                                                                    \
                   fuse_wanted(tile, fuse_lead, column, plane, (level)*stride + c, sizeof *(values)))

/* In a transposed tile. */
#define FUSE_PREFETCH_NEXT_TILE(plane, values)                                                                         \
    v_prefetch_for(FUSE_IS_WRITTEN_THROUGH(values),                                                                    \
                   tile->wanted_planes[plane] + ((k * width + c) * tile->pace * (int64_t)sizeof *(values) >> 8))

#endif
