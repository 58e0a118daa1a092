/* Vectors that reach past the ends of a row, and vectors slid along by a lane. */
#ifndef FUSE_SIMD_PART_H
#define FUSE_SIMD_PART_H

#include "cpu/simd_memory.h"

#define V_LANE(lane) lane
#define V_LANE_BEFORE(lane) (FUSE_LANES - 1 + (lane))

V_INLINE vint v_lanes(void)
{
    return (vint){V_EACH(V_LANE)};
}

/* The last lane of `before`, then all but the last of `x`. */
#ifdef __clang__
#define V_SLIDE(order, before, x) __builtin_shufflevector(before, x, V_EACH(V_LANE_BEFORE))
#else
#define V_SLIDE(order, before, x) __builtin_shuffle(before, x, (order){V_EACH(V_LANE_BEFORE)})
#endif

V_INLINE vreal v_slide_real(vreal before, vreal x)
{
#ifdef V_SLIDE_BY
    return V_SLIDE_BY(before, x, 1);
#else
    return V_SLIDE(v_words, before, x);
#endif
}

V_INLINE vint v_slide_int(vint before, vint x)
{
    return V_SLIDE(vint, before, x);
}

V_INLINE vbool v_slide_bool(vbool before, vbool x)
{
#if V_HAS_MASK_BITS
    return (vbool)(x << 1 | before >> (FUSE_LANES - 1));
#else
    return V_SLIDE(v_words, before, x);
#endif
}

/* The first `count` lanes, for any count. */
V_INLINE vbool v_lanes_before(int32_t count)
{
#if V_HAS_MASK_BITS
    return v_lt_int(v_lanes(), v_int(count));
#else
    return (vbool)((v_words){V_EACH(V_LANE)} < count);
#endif
}

/* The lanes for which first + lane is an index into `count` things. */
V_INLINE vbool v_within(int32_t first, int32_t count)
{
    return ~v_lanes_before(-first) & v_lanes_before(count - first);
}

/* These take row[first + lane] where that is within the row. Other memory is not touched, and loads as zero. */
#define V_EACH_WITHIN(lane, first, count)                                                                              \
    for (int lane = (first) < 0 ? -(first) : 0; (lane) < FUSE_LANES && (lane) < (count) - (first); (lane)++)

V_INLINE vreal v_load_part_real(const v_number *row, int32_t first, int32_t count)
{
#if V_IS_X86
    return V_MASKED_LOAD(row + first, v_within(first, count));
#else
    vreal x = {0};
    V_EACH_WITHIN(lane, first, count)
    x[lane] = row[first + lane];
    return x;
#endif
}

/* A load that overlaps a store in flight waits until that is done, even where a mask keeps them apart. So with AVX-512,
 * a vector at the end of a row is moved inside it, and its lanes are rotated. */
V_INLINE void v_store_part_real(v_number *row, int32_t first, int32_t count, vreal x)
{
#ifdef V_PERMUTE
    const int32_t excess = first - (count - FUSE_LANES);
    if (excess > 0 && count >= FUSE_LANES) {
        V_MASKED_STORE(row + count - FUSE_LANES, (vbool)~v_lanes_before(excess),
                       V_PERMUTE(x, (v_words){V_EACH(V_LANE)} - excess));
        return;
    }
#endif
#if V_IS_X86
    V_MASKED_STORE(row + first, v_within(first, count), x);
#else
    V_EACH_WITHIN(lane, first, count)
    row[first + lane] = x[lane];
#endif
}

V_OUTLINE vint v_load_part_int(const int32_t *row, int32_t first, int32_t count)
{
    vint x = {0};
    V_EACH_WITHIN(lane, first, count)
    x[lane] = row[first + lane];
    return x;
}

V_OUTLINE void v_store_part_int(int32_t *row, int32_t first, int32_t count, vint x)
{
    V_EACH_WITHIN(lane, first, count)
    row[first + lane] = x[lane];
}

V_OUTLINE vbool v_load_part_bool(const uint8_t *row, int32_t first, int32_t count)
{
    v_words x = {0};
    V_EACH_WITHIN(lane, first, count)
    x[lane] = row[first + lane] ? -1 : 0;
    return v_mask_of(x);
}

V_OUTLINE void v_store_part_bool(uint8_t *row, int32_t first, int32_t count, vbool x)
{
    V_EACH_WITHIN(lane, first, count)
    row[first + lane] = v_holds_in(x, lane);
}

#endif
