/* Part of fuse_cpu.h: for loops whose passes are in the lanes. The first `lanes` of a vector hold a pass each. */
#ifndef FUSE_CPU_PASSES_H
#define FUSE_CPU_PASSES_H

V_INLINE vint v_count_from(int32_t first)
{
    return v_add_int(v_int(first), v_lanes());
}

V_INLINE v_number v_add_in_order_real(v_number sum, vreal terms, int32_t lanes)
{
    if (__builtin_expect(lanes == FUSE_LANES, 1)) {
        V_UNROLL(16) for (int lane = 0; lane < FUSE_LANES; lane++) sum += terms[lane];
        return sum;
    }
    for (int lane = 0; lane < lanes; lane++)
        sum += terms[lane];
    return sum;
}

V_INLINE int32_t v_add_in_order_int(int32_t sum, vint terms, int32_t lanes)
{
    for (int lane = 0; lane < lanes; lane++)
        sum = fuse_add_int(sum, (int32_t)terms[lane]);
    return sum;
}

/* The elements of that type from one of an array's structs to the next. */
#define FUSE_STEP(structs, type) ((int64_t)(sizeof *(structs) / sizeof(type)))

/* A vector's worth of a row lies in one line of the cache, or in two. */
V_INLINE void fuse_prefetch_row(const void *table, int64_t element, int64_t bytes)
{
    v_prefetch((intptr_t)table + element * bytes);
    v_prefetch((intptr_t)table + (element + FUSE_LANES) * bytes - 1);
}

#define FUSE_PREFETCH_ROW(table, row, length, first)                                                                   \
    fuse_prefetch_row(table, (row) * (length) + (first), sizeof *(table))

#define V_AT_LEVEL(lane) column[levels[lane] * stride]
#define V_OF_PASS(lane) cells[fuse_clamp_index(addresses[lane], array.components) * array.component]
#define V_APART(lane) from[(lane)*step]

/* `v_row` gives the entries of a table's row from `first` on, with each index clamped. `v_levels` gives a level of one
 * column for each lane. Of a long array's point, `v_read_one` gives one component, and those with `passes` take one for
 * each lane; a lane that holds no pass may have any address. */
#define V_DEFINE_PASS_ACCESS(type, element)                                                                            \
    V_OUTLINE v##type v_clamped_row_##type(const element *row, int64_t length, int32_t first)                          \
    {                                                                                                                  \
        return v_lookup_##type(row, &length, 1, (vint[]){v_count_from(first)});                                        \
    }                                                                                                                  \
    V_INLINE v##type v_row_##type(const element *table, int64_t row, int64_t length, int32_t first)                    \
    {                                                                                                                  \
        if (__builtin_expect(first >= 0 && first <= length - FUSE_LANES, 1))                                           \
            return v_load_##type(&table[row * length + first]);                                                        \
        return v_clamped_row_##type(&table[row * length], length, first);                                              \
    }                                                                                                                  \
    V_INLINE v##type v_load_apart_##type(const element *from, int64_t step)                                            \
    {                                                                                                                  \
        return V_MAKE_##type(V_APART);                                                                                 \
    }                                                                                                                  \
    V_INLINE void v_store_apart_##type(element *to, int64_t step, v##type x)                                           \
    {                                                                                                                  \
        element lanes[FUSE_LANES];                                                                                     \
        v_store_##type(lanes, x);                                                                                      \
        V_UNROLL(16) for (int lane = 0; lane < FUSE_LANES; lane++) to[lane * step] = lanes[lane];                      \
    }                                                                                                                  \
    V_INLINE element v_read_one_##type(fuse_long_array array, int32_t address, int32_t k, int64_t c)                   \
    {                                                                                                                  \
        return (                                                                                                       \
            (const element *)array.start)[fuse_array_point(array, fuse_clamp_index(address, array.components), k, c)]; \
    }                                                                                                                  \
    V_INLINE v##type v_read_passes_##type(fuse_long_array array, vint addresses, int32_t k, int64_t c)                 \
    {                                                                                                                  \
        const element *cells = (const element *)array.start + fuse_array_point(array, 0, k, c);                        \
        return V_MAKE_##type(V_OF_PASS);                                                                               \
    }                                                                                                                  \
    V_INLINE void v_write_passes_##type(fuse_long_array array, vint addresses, int32_t k, int64_t c, v##type x,        \
                                        int32_t count)                                                                 \
    {                                                                                                                  \
        element lanes[FUSE_LANES], *cells = (element *)array.start + fuse_array_point(array, 0, k, c);                 \
        v_store_##type(lanes, x);                                                                                      \
        V_UNROLL(16) for (int lane = 0; lane < FUSE_LANES; lane++) if (lane < count) V_OF_PASS(lane) = lanes[lane];    \
    }                                                                                                                  \
    V_INLINE v##type v_levels_##type(const void *start, int64_t stride, vint levels)                                   \
    {                                                                                                                  \
        const element *column = start;                                                                                 \
        return V_MAKE_##type(V_AT_LEVEL);                                                                              \
    }

V_DEFINE_PASS_ACCESS(real, v_number)
V_DEFINE_PASS_ACCESS(int, int32_t)
V_DEFINE_PASS_ACCESS(bool, uint8_t)

#endif
