/* Loads, stores, look-ups and transposes. Nothing needs to be aligned, and a bool in memory is one byte. */
#ifndef FUSE_SIMD_MEMORY_H
#define FUSE_SIMD_MEMORY_H

#include "cpu/simd_basic.h"

/* Unlike memcpy, these tell the compiler that a store changes no pointer or count. */
typedef vreal v_unaligned_real __attribute__((aligned(sizeof(v_number))));
typedef vint v_unaligned_int __attribute__((aligned(sizeof(int32_t))));

/* Left to itself, gcc keeps a pointer for each address in a loop, and has too few registers for them. Where it cannot
 * follow an index, it adds that to the fields' own pointers. */
V_INLINE int64_t v_opaque(int64_t index)
{
    __asm__("" : "+r"(index));
    return index;
}

/* Any address will do. */
V_INLINE void v_prefetch(intptr_t address)
{
    __builtin_prefetch((const void *)address); /* NOLINT(performance-no-int-to-ptr) */
}

/* A line that will be written is best asked for as such. */
V_INLINE void v_prefetch_for(bool is_written, intptr_t address)
{
    if (is_written)
        __builtin_prefetch((const void *)address, 1); /* NOLINT(performance-no-int-to-ptr) */
    else
        v_prefetch(address);
}

V_INLINE vreal v_load_real(const v_number *from)
{
    return *(const v_unaligned_real *)from;
}

V_INLINE void v_store_real(v_number *to, vreal x)
{
    *(v_unaligned_real *)to = x;
}

V_INLINE vint v_load_int(const int32_t *from)
{
    return *(const v_unaligned_int *)from;
}

V_INLINE void v_store_int(int32_t *to, vint x)
{
    *(v_unaligned_int *)to = x;
}

V_INLINE vbool v_load_bool(const void *from)
{
#ifdef V_EXTEND_BYTES
    typedef char bytes __attribute__((vector_size(16)));
    typedef uint64_t halves __attribute__((vector_size(16)));
    uint64_t words[2] = {0, 0};
    __builtin_memcpy(words, from, FUSE_LANES);
    return v_mask_of((v_words)(V_EXTEND_BYTES(((bytes)(halves){words[0], words[1]})) > 0));
#else
    uint8_t bytes __attribute__((vector_size(FUSE_LANES)));
    __builtin_memcpy(&bytes, from, FUSE_LANES);
    return v_mask_of((v_words)(V_CONVERT(bytes, v_words) > 0));
#endif
}

V_INLINE void v_store_bool(void *to, vbool mask)
{
#if V_IS_X86
    const uint32_t bits = (uint32_t)V_LANE_BITS(mask);
    for (int lane = 0; lane < FUSE_LANES; lane += 4) {
        const uint32_t bytes = (bits >> lane & 15) * 0x00204081U & 0x01010101U; /* a bit to each byte */
        __builtin_memcpy((uint8_t *)to + lane, &bytes, sizeof bytes);
    }
#else
    for (int lane = 0; lane < FUSE_LANES; lane++)
        ((uint8_t *)to)[lane] = v_holds_in(mask, lane);
#endif
}

/* base[index[lane] * stride + lane]. Separate loads need no 32-bit offsets, and many CPUs' gathers are no faster. */
#define V_GATHERED(lane) base[index[lane] * stride + (lane)]

/* The C compiler knows it of an index that is one for the call. Neighbouring columns often agree on one too. */
V_INLINE bool v_is_same_in_lanes(vint index)
{
    return !v_any(v_ne_int(index, v_int(index[0])));
}

V_INLINE vreal v_gather_real(const v_number *base, int64_t stride, vint index)
{
    if (v_is_same_in_lanes(index))
        return v_load_real(&base[index[0] * stride]);
    return (vreal){V_EACH(V_GATHERED)};
}

V_INLINE vint v_gather_int(const int32_t *base, int64_t stride, vint index)
{
    return (vint){V_EACH(V_GATHERED)};
}

V_INLINE vbool v_gather_bool(const void *bytes, int64_t stride, vint index)
{
    const uint8_t *base = bytes;
    return v_mask_of((v_words)((v_words){V_EACH(V_GATHERED)} > 0));
}

typedef int64_t v_offsets __attribute__((vector_size(8 * FUSE_LANES)));

/* Where each lane's element is, in a table stored row by row, with every index clamped. */
V_INLINE void v_table_offsets(v_offsets *offsets, const int64_t *extents, int rank, const vint *indices)
{
    *offsets = (v_offsets){0};
    for (int axis = 0; axis < rank; axis++) {
        const int32_t last = extents[axis] > INT32_MAX ? INT32_MAX : (int32_t)(extents[axis] - 1);
        const vint index = v_max_int(v_min_int(indices[axis], v_int(last)), v_int(0));
        *offsets = *offsets * extents[axis] + V_CONVERT(index, v_offsets);
    }
}

#define V_LOOKED_UP(lane) table[offsets[lane]]

V_INLINE vreal v_lookup_real(const v_number *table, const int64_t *extents, int rank, const vint *indices)
{
    v_offsets offsets;
    v_table_offsets(&offsets, extents, rank, indices);
    if (rank == 1 && v_is_same_in_lanes(indices[0]))
        return v_real(table[offsets[0]]);
    return (vreal){V_EACH(V_LOOKED_UP)};
}

V_INLINE vint v_lookup_int(const int32_t *table, const int64_t *extents, int rank, const vint *indices)
{
    v_offsets offsets;
    v_table_offsets(&offsets, extents, rank, indices);
    return (vint){V_EACH(V_LOOKED_UP)};
}

V_INLINE vbool v_lookup_bool(const void *bytes, const int64_t *extents, int rank, const vint *indices)
{
    const uint8_t *table = bytes;
    v_offsets offsets;
    v_table_offsets(&offsets, extents, rank, indices);
    return v_mask_of((v_words)((v_words){V_EACH(V_LOOKED_UP)} > 0));
}

#endif
