/* Transposes, which bring the level-fastest layout to and from tiles whose lanes are columns.
 *
 * With AVX2 and AVX-512, a register holds a row of two smaller squares side by side. The loads put them there, so no
 * shuffle crosses its halves.
 */
#ifndef FUSE_SIMD_TRANSPOSE_H
#define FUSE_SIMD_TRANSPOSE_H

#include "cpu/simd_part.h"

enum { V_PIECE = 16 / sizeof(v_number), V_STRIP = FUSE_LANES };
/* Enough to fetch half as many bytes as a square moves. */
enum { V_SQUARE_REQUESTS = (V_STRIP * V_BYTES + 127) / 128 };

/* Only bits are moved, so ints of a real's size may come this way too. */
typedef v_number v_piece __attribute__((vector_size(16), aligned(sizeof(v_number)), may_alias));
typedef v_number v_strip __attribute__((vector_size(V_STRIP * sizeof(v_number)), aligned(sizeof(v_number)), may_alias));

#ifdef __clang__
#define V_SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
typedef v_signed_word v_strip_order __attribute__((vector_size(sizeof(v_strip))));
#define V_SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (v_strip_order){__VA_ARGS__})
#endif

#if V_BYTES == 64
enum { V_HALF_STRIP = V_STRIP / 2 };
typedef v_number v_half __attribute__((vector_size(32), aligned(sizeof(v_number)), may_alias));

V_INLINE v_strip v_load_halves(const v_number *low, const v_number *high)
{
#ifdef __clang__
    return __builtin_shufflevector(*(const v_half *)low, *(const v_half *)high, V_EACH(V_LANE));
#else
    const vreal half = V_BY_PRECISION(__builtin_ia32_ps512_256ps, __builtin_ia32_pd512_256pd)(*(const v_half *)low);
    return V_BY_PRECISION(__builtin_ia32_insertf32x8_mask, __builtin_ia32_insertf64x4_mask)(half, *(const v_half *)high,
                                                                                            1, half, -1);
#endif
}

/* Swaps the odd runs of `run` lanes in one row with the even runs in the row that is as many further on. */
#define V_SWAP_RUNS(rows, run)                                                                                         \
    V_UNROLL(8)                                                                                                        \
    for (int i = 0; i < V_HALF_STRIP; i++)                                                                             \
        if (!(i & (run))) {                                                                                            \
            enum { RUN = (run) };                                                                                      \
            const v_strip a = (rows)[i], b = (rows)[i + RUN];                                                          \
            (rows)[i] = V_SHUFFLE(a, b, V_EACH(V_FROM_EVEN_RUNS));                                                     \
            (rows)[i + RUN] = V_SHUFFLE(a, b, V_EACH(V_FROM_ODD_RUNS));                                                \
        }
#define V_FROM_EVEN_RUNS(lane) ((lane)&RUN ? (lane)-RUN + FUSE_LANES : (lane))
#define V_FROM_ODD_RUNS(lane) (V_FROM_EVEN_RUNS(lane) + RUN)

/* V_STRIP rows of V_HALF_STRIP columns. */
V_INLINE void v_transpose_block(v_number *to, int64_t to_stride, const v_number *from, int64_t from_stride)
{
    v_strip rows[V_HALF_STRIP];
    V_UNROLL(8)
    for (int i = 0; i < V_HALF_STRIP; i++, from += from_stride)
        rows[i] = v_load_halves(from, from + V_HALF_STRIP * from_stride);
    V_SWAP_RUNS(rows, 1)
    V_SWAP_RUNS(rows, 2)
#if FUSE_F32
    V_SWAP_RUNS(rows, 4)
#endif
    V_UNROLL(8)
    for (int i = 0; i < V_HALF_STRIP; i++, to += to_stride)
        *(v_strip *)to = rows[i];
}

V_INLINE void v_transpose_square(v_number *to, int64_t to_stride, const v_number *from, int64_t from_stride)
{
    v_transpose_block(to, to_stride, from, from_stride);
    v_transpose_block(to + V_HALF_STRIP * to_stride, to_stride, from + V_HALF_STRIP, from_stride);
}
#else
/* The even and the odd elements of each piece: first those of a, then those of b. */
#if V_IS_X86 && FUSE_F32
#define V_EVEN(a, b) V_SHUFFLE(a, b, 0, 2, 8, 10, 4, 6, 12, 14)
#define V_ODD(a, b) V_SHUFFLE(a, b, 1, 3, 9, 11, 5, 7, 13, 15)
#elif V_IS_X86
#define V_EVEN(a, b) V_SHUFFLE(a, b, 0, 4, 2, 6)
#define V_ODD(a, b) V_SHUFFLE(a, b, 1, 5, 3, 7)
#elif FUSE_F32
#define V_EVEN(a, b) V_SHUFFLE(a, b, 0, 2, 4, 6)
#define V_ODD(a, b) V_SHUFFLE(a, b, 1, 3, 5, 7)
#else
#define V_EVEN(a, b) V_SHUFFLE(a, b, 0, 2)
#define V_ODD(a, b) V_SHUFFLE(a, b, 1, 3)
#endif

/* One row of each square. */
V_INLINE v_strip v_load_strip(const v_number *from, int64_t stride)
{
    const v_piece low = *(const v_piece *)from;
#if V_IS_X86
    const v_piece high = *(const v_piece *)(from + V_PIECE * stride);
#ifdef __clang__
    return V_BY_PRECISION(_mm256_set_m128, _mm256_set_m128d)(high, low);
#else
    const v_strip half = V_BY_PRECISION(__builtin_ia32_ps256_ps, __builtin_ia32_pd256_pd)(low);
    return V_BY_PRECISION(__builtin_ia32_vinsertf128_ps256, __builtin_ia32_vinsertf128_pd256)(half, high, 1);
#endif
#else
    (void)stride;
    return low;
#endif
}

/* V_STRIP rows of V_PIECE columns. */
V_INLINE void v_transpose_block(v_number *to, int64_t to_stride, const v_number *from, int64_t from_stride)
{
    const v_strip a = v_load_strip(from, from_stride), b = v_load_strip(from + from_stride, from_stride);
#if FUSE_F32
    const v_strip c = v_load_strip(from + 2 * from_stride, from_stride);
    const v_strip d = v_load_strip(from + 3 * from_stride, from_stride);
    const v_strip even_ab = V_EVEN(a, b), odd_ab = V_ODD(a, b), even_cd = V_EVEN(c, d), odd_cd = V_ODD(c, d);
    *(v_strip *)to = V_EVEN(even_ab, even_cd);
    *(v_strip *)(to + to_stride) = V_EVEN(odd_ab, odd_cd);
    *(v_strip *)(to + 2 * to_stride) = V_ODD(even_ab, even_cd);
    *(v_strip *)(to + 3 * to_stride) = V_ODD(odd_ab, odd_cd);
#else
    *(v_strip *)to = V_EVEN(a, b);
    *(v_strip *)(to + to_stride) = V_ODD(a, b);
#endif
}

/* V_STRIP rows of V_STRIP columns. */
V_INLINE void v_transpose_square(v_number *to, int64_t to_stride, const v_number *from, int64_t from_stride)
{
    for (int column = 0; column < V_STRIP; column += V_PIECE)
        v_transpose_block(to + column * to_stride, to_stride, from + column, from_stride);
}
#endif

V_INLINE int v_count_transpose_requests(int levels)
{
    return (levels + V_STRIP - 1) / V_STRIP * V_SQUARE_REQUESTS;
}

/* Between V_STRIP columns of at least as many levels, and as many rows of one vector. The two must not overlap. The
 * last square moves back to overlap the one before it. Meanwhile it fetches from `wanted` on, every `step` bytes, and
 * returns how far that got. */
V_INLINE intptr_t v_transpose_strip(bool makes_rows, v_number *columns, int64_t column_step, v_number *rows,
                                    int64_t row_step, int64_t levels, intptr_t wanted, int64_t step)
{
    for (int64_t next = 0; next < levels; next += V_STRIP) {
        const int64_t level = next < levels - V_STRIP ? next : levels - V_STRIP;
        V_UNROLL(8)
        for (int request = 0; request < V_SQUARE_REQUESTS; request++, wanted = v_opaque(wanted + step))
            v_prefetch(wanted);
        if (makes_rows)
            v_transpose_square(rows + level * row_step, row_step, columns + level, column_step);
        else
            v_transpose_square(columns + level, column_step, rows + level * row_step, row_step);
    }
    return wanted;
}

V_OUTLINE intptr_t v_columns_to_rows(v_number *columns, int64_t column_step, v_number *rows, int64_t row_step,
                                     int64_t levels, intptr_t wanted, int64_t step)
{
    return v_transpose_strip(true, columns, column_step, rows, row_step, levels, wanted, step);
}

V_OUTLINE intptr_t v_rows_to_columns(v_number *columns, int64_t column_step, v_number *rows, int64_t row_step,
                                     int64_t levels, intptr_t wanted, int64_t step)
{
    return v_transpose_strip(false, columns, column_step, rows, row_step, levels, wanted, step);
}

#endif
