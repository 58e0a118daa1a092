/* Part of fuse_cpu.h: the heads of a kernel's loops. They use the kernel's own names, such as `k`, `c` and `width`. */
#ifndef FUSE_CPU_LOOPS_H
#define FUSE_CPU_LOOPS_H

/* A loop that takes k through the levels from `lowest` to `highest`, `step` at a time. Its body sees `near_end`, which
 * is false only where the whole step lies between the two inner levels. After FUSE_PEEL_ENDS the compiler copies the
 * body for each of the three parts, and so the middle one has no test of the level. */
#define FUSE_PEEL_ENDS V_UNROLL(3)
#define FUSE_MARCH_UP(lowest, inner_lowest, inner_highest, highest, step)                                              \
    for (int fuse_part = 0, k = (lowest); fuse_part < 3; fuse_part++)                                                  \
        for (const bool near_end = fuse_part != 1;                                                                     \
             near_end ? k <= (highest) && (fuse_part || k < (inner_lowest)) : k + (step)-1 <= (inner_highest);         \
             k += (step))
#define FUSE_MARCH_DOWN(lowest, inner_lowest, inner_highest, highest, step)                                            \
    for (int fuse_part = 0, k = (highest); fuse_part < 3; fuse_part++)                                                 \
        for (const bool near_end = fuse_part != 1;                                                                     \
             near_end ? k >= (lowest) && (fuse_part || k > (inner_highest)) : k - (step) + 1 >= (inner_lowest);        \
             k -= (step))

#define FUSE_STRIPS_OF(columns)                                                                                        \
    for (int64_t strip = 0, strip_end; strip_end = fuse_strip_end(strip, columns, width), strip < width;               \
         strip = strip_end)

V_INLINE int64_t fuse_strip_end(int64_t strip, int64_t columns, int64_t width)
{
    return strip + columns < width ? strip + columns : width;
}

/* The same as a march, a level at a time, for columns `strip` to `strip_end`. A long row would leave the first-level
 * cache before the next level read it again, so a band of a few levels goes along the tile together, strip by strip. */
#define FUSE_BANDS(direction, first, inner_first, inner_last, last)                                                    \
    for (int fuse_part = 0, fuse_first = (first), fuse_levels; fuse_part < 3; fuse_part++)                             \
        for (const bool near_end = fuse_part != 1;                                                                     \
             fuse_levels =                                                                                             \
                 fuse_band_levels(tile, fuse_part, (direction) * ((inner_first)-fuse_first),                           \
                                  (direction) * ((inner_last)-fuse_first), (direction) * ((last)-fuse_first)),         \
                        fuse_levels > 0;                                                                               \
             fuse_first += (direction)*fuse_levels)                                                                    \
            FUSE_STRIPS_OF(tile->band_columns)                                                                         \
    for (int k = fuse_first; k != fuse_first + (direction)*fuse_levels; k += (direction))
#define FUSE_BANDS_UP(lowest, inner_lowest, inner_highest, highest)                                                    \
    FUSE_BANDS(1, lowest, inner_lowest, inner_highest, highest)
#define FUSE_BANDS_DOWN(lowest, inner_lowest, inner_highest, highest)                                                  \
    FUSE_BANDS(-1, highest, inner_highest, inner_lowest, lowest)

/* With AVX-512, a narrow tile is one vector. Its windows are then registers, and its transposed copy and its buffers
 * stay in the first-level cache. Narrower vectors have more to gain from overlapping one another. */
enum { FUSE_TRANSPOSED_ROW_BYTES = 256, FUSE_NARROW_VECTORS = V_BYTES == 64 ? 1 : FUSE_TRANSPOSED_ROW_BYTES / V_BYTES };
#define FUSE_NARROW_WIDTH (FUSE_NARROW_VECTORS == 1 ? FUSE_LANES : tile->width)

/* The levels of the next band, given how many steps away each bound is. By the ends a band is one level. */
V_INLINE int fuse_band_levels(const fuse_tile *tile, int part, int to_inner_first, int to_inner_last, int to_last)
{
    return part == 1 ? fuse_min_int(tile->band_levels, to_inner_last + 1)
                     : to_last >= 0 && (part || to_inner_first > 0);
}

typedef struct {
    vbool lanes; /* that are still in it */
    vint count;
} fuse_loop;

/* A long body takes the tile's width in strips of a few vectors, and goes over each strip in sections. */
#define FUSE_STRIP_VECTORS(bytes_kept) ((bytes_kept) <= 4096 ? 8 : (bytes_kept) <= 16384 ? 4 : 2)
#define FUSE_STRIP_COLUMNS ((int64_t)fuse_strip_vectors * FUSE_LANES)
#define FUSE_EACH_STRIP FUSE_STRIPS_OF(FUSE_STRIP_COLUMNS)
#define FUSE_SECTION V_UNROLL(1) for (int64_t c = strip, vec = 0; c < strip_end; c += FUSE_LANES, vec++)
/* Runs its body, and again for as long as that sets the flag. */
#define FUSE_REPEAT(flag) for (bool flag = true; (flag) && ((flag) = false, true);)
#define FUSE_WINDOW(column) ((__typeof__(window))tile->windows + (uint64_t)(column) / FUSE_LANES)

#endif
