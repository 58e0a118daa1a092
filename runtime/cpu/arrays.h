/* Part of fuse_cpu.h: long arrays, whose components are reached by their addresses. An argument is never copied into a
 * tile, so lanes that are padding read the last column, and write nothing. */
#ifndef FUSE_CPU_ARRAYS_H
#define FUSE_CPU_ARRAYS_H

typedef struct {
    void *start;                      /* the first stored value of the tile's first column, in component 0 */
    int64_t component, level, column; /* the values from one to the next */
    int32_t components, levels, columns;
} fuse_long_array;

V_INLINE int32_t fuse_levels_at(const fuse_tile *tile, fuse_location location)
{
    return location == FUSE_ON_COLUMNS ? 1 : tile->levels + (location == FUSE_ON_FACES);
}

V_INLINE fuse_long_array fuse_field_array(const fuse_tile *tile, const void *field, int32_t bytes,
                                          fuse_location location, int32_t components, fuse_strides strides)
{
    const fuse_job *job = tile->job;
    const fuse_span span = {tile->block, tile->first, tile->columns};
    const fuse_plane first = {field, bytes, location, 0, 0, components, strides};
    const fuse_plane second = {field, bytes, location, 0, 1, components, strides};
    const int64_t offset = fuse_plane_offset(job, &first, span);
    const fuse_long_array array = {(char *)field + offset,
                                   (fuse_plane_offset(job, &second, span) - offset) / bytes,
                                   FUSE_LEVEL_FASTEST ? 1 : job->block,
                                   FUSE_LEVEL_FASTEST ? fuse_column_step(job, &first) : 1,
                                   components,
                                   fuse_levels_at(tile, location),
                                   tile->columns};
    return array;
}

V_INLINE fuse_long_array fuse_profile_array(const fuse_tile *tile, const void *field, fuse_location location,
                                            int32_t components, fuse_strides strides)
{
    const int32_t levels = fuse_levels_at(tile, location);
    const fuse_long_array array = {
        (void *)field, strides.component ? strides.component : levels, 1, 0, components, levels, tile->columns};
    return array;
}

/* One of the proc's own, in the level buffers from `slot` on. */
V_INLINE fuse_long_array fuse_own_array(const fuse_tile *tile, int slot, fuse_location location, int32_t components,
                                        bool has_level_lanes)
{
    const int32_t levels = fuse_levels_at(tile, location);
    const fuse_long_array array = {fuse_level_buffer(tile, slot),
                                   (int64_t)levels * tile->width,
                                   has_level_lanes ? 1 : tile->width,
                                   has_level_lanes ? levels : 1,
                                   components,
                                   levels,
                                   tile->width};
    return array;
}

/* Where column c of a component starts. */
V_INLINE int64_t fuse_array_column(fuse_long_array array, int32_t address, int64_t c)
{
    return address * array.component + c * array.column;
}

V_INLINE int64_t fuse_array_point(fuse_long_array array, int32_t address, int32_t k, int64_t c)
{
    return fuse_array_column(array, address, c < array.columns ? c : array.columns - 1) +
           fuse_stored_level(k, array.levels) * array.level;
}

/* The address may be beyond the array, and the level beyond the column. */
V_INLINE void fuse_prefetch_component(fuse_long_array array, int64_t bytes, int32_t address, int32_t k, int64_t c)
{
    const int64_t element = fuse_array_column(array, address, c) + fuse_stored_level(k, array.levels) * array.level;
    v_prefetch((intptr_t)array.start + element * bytes);
}

/* Where levels are fastest, each lane's column is in lines of its own. The levels take the lanes in turn. */
V_INLINE void fuse_prefetch_across(fuse_long_array array, int64_t bytes, int32_t address, int32_t k, int64_t c)
{
    fuse_prefetch_component(array, bytes, address, k, c + (k & (FUSE_LANES - 1)));
}

V_INLINE bool fuse_is_whole_vector(fuse_long_array array, int64_t c)
{
    return __builtin_expect(c + FUSE_LANES <= array.columns, 1);
}

/* A lane that has left a loop may hold any address. */
#define V_ELEMENT(lane) fuse_array_point(array, fuse_clamp_index(addresses[lane], array.components), k, c + (lane))
#define V_READ_EACH(lane) cells[V_ELEMENT(lane)]
#define V_READ_APART(lane) first[(lane)*array.column]
#define V_READ_ALIKE(lane) cells[fuse_array_point(array, address, k, c + (lane))]

#define V_MAKE_real(lane_value) ((vreal){V_EACH(lane_value)})
#define V_MAKE_int(lane_value) ((vint){V_EACH(lane_value)})
#define V_MAKE_bool(lane_value) v_load_bool((const uint8_t[]){V_EACH(lane_value)})

/* `v_read` and `v_write` take one address for all the lanes, and those with `each` a vector of them. */
#define V_DEFINE_ARRAY_ACCESS(type, element)                                                                           \
    V_INLINE v##type v_read_##type(fuse_long_array array, int32_t address, int32_t k, int64_t c)                       \
    {                                                                                                                  \
        const element *cells = array.start;                                                                            \
        if (fuse_is_whole_vector(array, c)) {                                                                          \
            const element *first =                                                                                     \
                cells + fuse_array_column(array, address, c) + fuse_stored_level(k, array.levels) * array.level;       \
            return array.column == 1 ? v_load_##type(first) : V_MAKE_##type(V_READ_APART);                             \
        }                                                                                                              \
        return V_MAKE_##type(V_READ_ALIKE);                                                                            \
    }                                                                                                                  \
    V_INLINE v##type v_read_each_##type(fuse_long_array array, vint addresses, int32_t k, int64_t c)                   \
    {                                                                                                                  \
        const element *cells = array.start;                                                                            \
        return V_MAKE_##type(V_READ_EACH);                                                                             \
    }                                                                                                                  \
    V_INLINE void v_write_each_##type(fuse_long_array array, vint addresses, int32_t k, int64_t c, v##type x)          \
    {                                                                                                                  \
        element lanes[FUSE_LANES];                                                                                     \
        v_store_##type(lanes, x);                                                                                      \
        for (int lane = 0; lane < FUSE_LANES && c + lane < array.columns; lane++)                                      \
            ((element *)array.start)[V_ELEMENT(lane)] = lanes[lane];                                                   \
    }                                                                                                                  \
    V_INLINE void v_write_##type(fuse_long_array array, int32_t address, int32_t k, int64_t c, v##type x)              \
    {                                                                                                                  \
        element lanes[FUSE_LANES], *cells = (element *)array.start + fuse_array_column(array, address, c) +            \
                                            fuse_stored_level(k, array.levels) * array.level;                          \
        if (array.column == 1 && fuse_is_whole_vector(array, c)) {                                                     \
            v_store_##type(cells, x);                                                                                  \
            return;                                                                                                    \
        }                                                                                                              \
        v_store_##type(lanes, x);                                                                                      \
        for (int lane = 0; lane < FUSE_LANES && c + lane < array.columns; lane++)                                      \
            cells[lane * array.column] = lanes[lane];                                                                  \
    }

V_DEFINE_ARRAY_ACCESS(real, v_number)
V_DEFINE_ARRAY_ACCESS(int, int32_t)
V_DEFINE_ARRAY_ACCESS(bool, uint8_t)

#endif
