/* The totals of a call. Its kernels write each column's terms to scratch memory, as an ordinary field, and those are
 * then added exactly. The terms of a table go straight to its sums. Define FUSE_LEVEL_FASTEST first. */
#ifndef FUSE_TOTALS_H
#define FUSE_TOTALS_H

#include "core/scalars.h"
#include "core/sums.h"

/* At most 64 bytes, since it is a kernel's parameter. */
typedef struct {
    fuse_real *result;
    fuse_real *terms; /* what the kernels get in its place; for a table, its sums */
    int64_t *sums;
    int64_t elements;         /* of a table; otherwise its components times its levels */
    int64_t component_stride; /* of the result; 0 for a dense one */
    int64_t columns, block;   /* of the terms; no columns for a table */
    int32_t levels;
    bool adds; /* to what the result holds */
} fuse_total;

static inline fuse_total fuse_field_total(fuse_real *result, const fuse_grid *grid, int32_t levels, int64_t components,
                                          int64_t component_stride, bool adds)
{
    const fuse_total total = {result,
                              NULL,
                              NULL,
                              result && levels > 0 ? components * levels : 0,
                              component_stride,
                              grid->columns,
                              grid->block ? grid->block : grid->columns,
                              levels,
                              adds};
    return total;
}

/* A call with no columns is not checked, and still writes the totals that it is given. */
static inline int64_t fuse_count_elements(const int64_t *extents, int rank)
{
    int64_t count = 1;
    for (int i = 0; i < rank; i++)
        count *= extents[i] > 0 ? extents[i] : 0;
    return count;
}

static inline fuse_total fuse_table_total(fuse_real *result, const int64_t *extents, int rank, bool adds)
{
    const fuse_total total = {result, NULL, NULL, result ? fuse_count_elements(extents, rank) : 0, 0, 0, 0, 1, adds};
    return total;
}

static inline int64_t fuse_sum_bytes(const fuse_total *totals, int count)
{
    int64_t elements = 0;
    for (int i = 0; i < count; i++)
        elements += totals[i].elements;
    return (elements * FUSE_SUM_WORDS * (int64_t)sizeof(int64_t) + 255) / 256 * 256;
}

static inline int64_t fuse_term_bytes(const fuse_total *total)
{
    const int64_t padded = total->columns ? (total->columns + total->block - 1) / total->block * total->block : 0;
    return (padded * total->elements * (int64_t)sizeof(fuse_real) + 255) / 256 * 256;
}

/* The call's own scratch fields come first, then the sums, then the terms. With a null `memory`, only the size. */
static inline int64_t fuse_lay_out_totals(const fuse_grid *grid, int scratch_fields, fuse_total *totals, int count,
                                          char *memory, int64_t *kept_sums)
{
    const int64_t padded =
        grid->block > 0 ? (grid->columns + grid->block - 1) / grid->block * grid->block : grid->columns;
    int64_t bytes = scratch_fields * fuse_scratch_field_cells(padded, grid->levels) * (int64_t)sizeof(fuse_real);
    int64_t *sums = kept_sums || !memory ? kept_sums : (int64_t *)(void *)(memory + bytes);
    bytes += fuse_sum_bytes(totals, count);
    for (int i = 0; i < count; i++) {
        if (memory) {
            totals[i].sums = sums;
            totals[i].terms = (fuse_real *)(totals[i].columns ? (void *)(memory + bytes) : (void *)sums);
            sums += totals[i].elements * FUSE_SUM_WORDS;
        }
        bytes += fuse_term_bytes(&totals[i]);
    }
    return bytes;
}

/* Adds one element's terms in the columns `first`, `first + step` and so on, below `end`. */
FUSE_INLINE void fuse_add_terms(const fuse_total *total, int64_t element, int64_t first, int64_t end, int64_t step)
{
    const int64_t level = element % total->levels;
    const int64_t row = FUSE_LEVEL_FASTEST ? (element - level) * total->block + level : element * total->block;
    int64_t *sum = total->sums + element * FUSE_SUM_WORDS;
    int64_t block = first / total->block, lane = first % total->block;
    fuse_partial_sum own = {0, {0, 0, 0, 0}};
    for (int64_t column = first; column < end; column += step, lane += step) {
        for (; lane >= total->block; block++)
            lane -= total->block;
        fuse_gather_term(sum, &own,
                         total->terms[block * total->block * total->elements + row +
                                      lane * (FUSE_LEVEL_FASTEST ? total->levels : 1)]);
    }
    fuse_add_part(sum, own);
}

FUSE_INLINE void fuse_round_total(const fuse_total *total, int64_t element)
{
    const int64_t stride = total->component_stride ? total->component_stride : total->levels;
    fuse_real *result = &total->result[element / total->levels * stride + element % total->levels];
    *result = (fuse_real)fuse_round_sum(total->sums + element * FUSE_SUM_WORDS, total->adds ? *result : 0,
                                        sizeof(fuse_real) == sizeof(float));
}

/* For a kernel, which holds a table's sums as if they were the table. */
FUSE_INLINE fuse_real fuse_scatter(fuse_real *table, int64_t element, fuse_real term)
{
    fuse_add_part((int64_t *)(void *)table + element * FUSE_SUM_WORDS, fuse_split_term(term));
    return 0;
}

#endif
