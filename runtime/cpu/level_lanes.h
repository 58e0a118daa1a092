/* Part of fuse_cpu.h: for level-fastest kernels whose lanes are the levels of one column. The lanes follow the memory
 * from level k, so they hold k, k + 1, … or, stored top-down, k, k - 1, … `count` is the number of levels. */
#ifndef FUSE_CPU_LEVELS_H
#define FUSE_CPU_LEVELS_H

/* What `near_end` may be, besides false: the vector may reach either end of the column, or only one, as they are
 * stored.
 */
enum { FUSE_NEAR_BOTH = true, FUSE_NEAR_LAST, FUSE_NEAR_FIRST };

V_INLINE bool fuse_is_near_first(int near_end)
{
    return near_end && near_end != FUSE_NEAR_LAST;
}

V_INLINE bool fuse_is_near_last(int near_end)
{
    return near_end && near_end != FUSE_NEAR_FIRST;
}

/* A loop over the tile's columns. Its body sees `is_outer`, which is true if a load that starts up to `reach` levels
 * outside column c could leave the tile. In any other column that finds a neighbour's values, which do as well as any,
 * and so needs no mask. With `fewest` levels, no vector reaches both ends; with fewer, every column counts as outer. */
#define FUSE_EACH_COLUMN(reach, fewest)                                                                                \
    for (int64_t fuse_side = 0, c = 0,                                                                                 \
                 fuse_margin = levels < (fewest) ? width : ((reach) + FUSE_LANES + levels - 1) / levels;               \
         fuse_side < 3; fuse_side++)                                                                                   \
        for (const bool is_outer = fuse_side != 1;                                                                     \
             is_outer ? c < width && (fuse_side || c < fuse_margin) : c < width - fuse_margin; c++)

/* With this and FUSE_PEEL_ENDS, a light body has five copies: one for the outer columns on each side, and one for each
 * part of the others. */
#define FUSE_PEEL_OUTER_COLUMNS V_UNROLL(3)

/* As FUSE_MARCH_UP and FUSE_MARCH_DOWN, a vector of levels at a time, for such a body. */
#define FUSE_VECTORS(direction, first, inner_first, inner_last, last)                                                  \
    for (int64_t fuse_part = is_outer ? 2 : 0, k = (first); fuse_part < 3; fuse_part++)                                \
        for (const int near_end = is_outer         ? FUSE_NEAR_BOTH                                                    \
                                  : fuse_part == 0 ? FUSE_NEAR_FIRST                                                   \
                                                   : (fuse_part == 2) * FUSE_NEAR_LAST;                                \
             fuse_has_not_passed(direction, k,                                                                         \
                                 fuse_part == 0   ? (inner_first) - (direction)                                        \
                                 : fuse_part == 1 ? (inner_last) - (direction) * (FUSE_LANES - 1)                      \
                                                  : (last));                                                           \
             k += (int64_t)(direction)*FUSE_LANES)
#define FUSE_VECTORS_UP(lowest, inner_lowest, inner_highest, highest)                                                  \
    FUSE_VECTORS(1, lowest, inner_lowest, inner_highest, highest)
#define FUSE_VECTORS_DOWN(lowest, inner_lowest, inner_highest, highest)                                                \
    FUSE_VECTORS(-1, highest, inner_highest, inner_lowest, lowest)

V_INLINE bool fuse_has_not_passed(int direction, int64_t k, int64_t level)
{
    return direction > 0 ? k <= level : k >= level;
}

/* Where level k is stored. It is as wide as an address, so that the C compiler need not widen it for each field. */
V_INLINE int64_t fuse_first_lane(int64_t k, int64_t count)
{
    return FUSE_TOP_DOWN ? count - 1 - k : k;
}

V_INLINE vint fuse_lane_levels(int32_t k)
{
    return FUSE_TOP_DOWN ? k - v_lanes() : k + v_lanes();
}

V_INLINE vbool fuse_lanes_in_column(int32_t k, int32_t count)
{
    return v_within(fuse_stored_level(k, count), count);
}

V_INLINE vbool fuse_lanes_below(int near_end, int32_t k, int32_t level)
{
    if (!(FUSE_TOP_DOWN ? fuse_is_near_last(near_end) : fuse_is_near_first(near_end)))
        return v_bool(false);
    return FUSE_TOP_DOWN ? (vbool)~v_lanes_before(k - level + 1) : v_lanes_before(level - k);
}

V_INLINE vbool fuse_lanes_from(int near_end, int32_t k, int32_t level)
{
    if (!(FUSE_TOP_DOWN ? fuse_is_near_first(near_end) : fuse_is_near_last(near_end)))
        return v_bool(false);
    return (vbool)~fuse_lanes_below(FUSE_NEAR_BOTH, k, level);
}

V_INLINE void fuse_prefetch_levels(const void *column, int64_t bytes, int64_t first, bool is_written, int streams)
{
    v_prefetch_for(is_written, (intptr_t)column + first * bytes + fuse_bytes_ahead(streams));
}

#define FUSE_PREFETCH_LEVELS(column)                                                                                   \
    fuse_prefetch_levels(column, sizeof *(column), fuse_first_lane(k, levels), FUSE_IS_WRITTEN_THROUGH(column),        \
                         fuse_streams)

V_INLINE bool fuse_lanes_fit(int near_end, int64_t first, int64_t count)
{
    return !(fuse_is_near_first(near_end) && first < 0) && !(fuse_is_near_last(near_end) && first > count - FUSE_LANES);
}

V_INLINE fuse_real fuse_lane_real(vreal x, int lane)
{
    return x[lane];
}

V_INLINE int32_t fuse_lane_int(vint x, int lane)
{
    return x[lane];
}

V_INLINE uint8_t fuse_lane_bool(vbool x, int lane)
{
    return v_holds_in(x, lane);
}

/* fuse_store_level takes the one level `wanted`, if it is among the lanes.
 */
#define FUSE_DEFINE_LEVEL_ACCESS(type, element)                                                                        \
    V_INLINE v##type fuse_load_levels_##type(bool near_end, const element column[], int64_t k, int32_t count)          \
    {                                                                                                                  \
        const int64_t first = fuse_first_lane(k, count);                                                               \
        return fuse_lanes_fit(near_end, first, count) ? v_load_##type(column + first)                                  \
                                                      : v_load_part_##type(column, first, count);                      \
    }                                                                                                                  \
    V_INLINE void fuse_store_levels_##type(int near_end, element column[], int64_t k, int32_t count, v##type x)        \
    {                                                                                                                  \
        const int64_t first = fuse_first_lane(k, count);                                                               \
        if (fuse_lanes_fit(near_end, first, count))                                                                    \
            v_store_##type(column + first, x);                                                                         \
        else                                                                                                           \
            v_store_part_##type(column, first, fuse_is_near_last(near_end) ? count : first + FUSE_LANES, x);           \
    }                                                                                                                  \
    V_INLINE void fuse_store_level_##type(bool near_end, element to[], int32_t k, int32_t wanted, v##type x)           \
    {                                                                                                                  \
        const int32_t lane = FUSE_TOP_DOWN ? k - wanted : wanted - k;                                                  \
        if (near_end && lane >= 0 && lane < FUSE_LANES)                                                                \
            *to = fuse_lane_##type(x, lane);                                                                           \
    }

FUSE_DEFINE_LEVEL_ACCESS(real, fuse_real)
FUSE_DEFINE_LEVEL_ACCESS(int, int32_t)
FUSE_DEFINE_LEVEL_ACCESS(bool, uint8_t)

/* For a field that is updated in place: it keeps clear of the column before, which has only just been stored. */
V_INLINE vreal fuse_load_updated_levels(int near_end, bool is_outer, const fuse_real column[], int64_t k, int32_t count)
{
#ifdef V_PERMUTE
    const int64_t first = fuse_first_lane(k, count);
    if (fuse_is_near_first(near_end) && first < 0 && (near_end == FUSE_NEAR_FIRST || count >= FUSE_LANES))
        return V_PERMUTE(v_load_real(column), (v_words){V_EACH(V_LANE)} + (int32_t)first);
#endif
    return fuse_load_levels_real(near_end && is_outer, column, k, count);
}

/* Goes along a column a vector at a time, for a body that reads several neighbouring levels of it. */
typedef struct {
    vreal before, now; /* `now` starts at level k */
    const fuse_real *column;
    int64_t k;
    int32_t count, near_end;
    bool is_outer, is_updated;
} fuse_cursor;

V_INLINE vreal fuse_load_beside_cursor(const fuse_cursor *cursor, int32_t distance)
{
    const int64_t k = FUSE_TOP_DOWN ? cursor->k + distance : cursor->k - distance;
    return cursor->is_updated
               ? fuse_load_updated_levels(cursor->near_end, cursor->is_outer, cursor->column, k, cursor->count)
               : fuse_load_levels_real(cursor->near_end && cursor->is_outer, cursor->column, k, cursor->count);
}

/* Its first move will be to level k. */
V_INLINE fuse_cursor fuse_start_cursor(const fuse_real column[], int32_t k, int32_t count, bool is_outer, int use)
{
    fuse_cursor cursor = {{0}, {0}, column, k, count, FUSE_NEAR_BOTH, is_outer, use & FUSE_STORES};
    if (fuse_first_lane(k, count) > 0)
        cursor.now = fuse_load_beside_cursor(&cursor, FUSE_LANES);
    return cursor;
}

V_INLINE void fuse_move_cursor(fuse_cursor *cursor, int near_end, int64_t k)
{
    cursor->near_end = near_end;
    cursor->k = k;
    cursor->before = cursor->now;
    cursor->now = fuse_load_beside_cursor(cursor, 0);
}

/* The vector that starts `distance` levels earlier in the march. Without AVX-512, a load is cheaper than a shuffle. */
#ifdef V_SLIDE_BY
#define FUSE_BEHIND(cursor, distance)                                                                                  \
    ((distance) <= FUSE_LANES ? V_SLIDE_BY((cursor).before, (cursor).now, distance)                                    \
                              : fuse_load_beside_cursor(&(cursor), distance))
#else
#define FUSE_BEHIND(cursor, distance) fuse_load_beside_cursor(&(cursor), distance)
#endif

#endif
