// How kernels find their points in the host's fields.
#ifndef FUSE_FIELDS_CUH
#define FUSE_FIELDS_CUH

#include "cuda/calls.cuh"

namespace // models of different precision or layout link together
{

// One column of the fields of one location.
struct fuse_column {
    int64_t block; // the host's block that holds it
    int64_t plane; // the values in one component of a block
    int64_t start; // where its first stored level is in a dense field of one component
    int64_t step;  // from one stored level to the next
    int count;     // of its levels
};

struct fuse_division {
    int64_t whole, rest;
};

// A 64-bit division takes a device some 70 instructions. With `reciprocal` = UINT64_MAX / divisor, the product falls
// short by at most one.
FUSE_DEVICE fuse_division fuse_divide(int64_t number, int64_t divisor, uint64_t reciprocal)
{
    const int64_t whole = (int64_t)__umul64hi((uint64_t)number, reciprocal), rest = number - whole * divisor;
    return rest < divisor ? fuse_division{whole, rest} : fuse_division{whole + 1, rest - divisor};
}

// With levels fastest, only arrays and strided fields need `block`, so nvcc drops its division from other kernels.
FUSE_DEVICE fuse_column fuse_column_in_block(const fuse_shape &shape, int64_t column, fuse_division place, int count)
{
    const int64_t plane = shape.block * count;
    const int64_t start = FUSE_LEVEL_FASTEST ? column * count : place.whole * plane + place.rest;
    return fuse_column{place.whole, plane, start, FUSE_LEVEL_FASTEST ? 1 : shape.block, count};
}

// For fields with `count` values to a column.
FUSE_DEVICE fuse_column fuse_locate(const fuse_shape &shape, int64_t column, int count)
{
    return fuse_column_in_block(shape, column, fuse_divide(column, shape.block, shape.block_reciprocal), count);
}

FUSE_DEVICE int64_t fuse_level_at(const fuse_column &column, int k)
{
    if (FUSE_LEVEL_FASTEST)
        return column.start + fuse_stored_level(k, column.count);
    return column.start + (uint32_t)fuse_stored_level(k, column.count) * column.step; // unsigned saves an instruction
}

// Level k, or the highest if k is outside the column. There any value will do, and this needs no branch.
FUSE_DEVICE int fuse_within(int k, int count, bool near_end = true)
{
    return near_end ? (int)min((unsigned)k, (unsigned)count - 1) : k;
}

FUSE_DEVICE int64_t fuse_at(const fuse_column &column, int k, int component = 0, int components = 1)
{
    return (column.block * (components - 1) + component) * column.plane + fuse_level_at(column, k);
}

// Each field has an offset of its own, and a large scheme has too many to keep them in registers.
FUSE_DEVICE int64_t fuse_at(const fuse_column &column, int k, int component, int components, fuse_strides strides)
{
    const int64_t plane = fuse_here(column.plane);
    return column.block * ((strides.block ? strides.block : components * plane) - plane) +
           component * (strides.component ? strides.component : plane) + fuse_level_at(column, k);
}

template <typename T> FUSE_DEVICE T *fuse_scratch_field(const fuse_shape &shape, int slot)
{
    const int64_t blocks = fuse_divide(shape.columns - 1, shape.block, shape.block_reciprocal).whole + 1;
    return (T *)((fuse_real *)shape.scratch + slot * fuse_scratch_field_cells(blocks * shape.block, shape.levels));
}

FUSE_DEVICE int64_t fuse_thread_number()
{
    return (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
}

// The point of a thread in a pointwise kernel. Threads follow the order of memory.
struct fuse_point {
    bool exists;
    int k;
    fuse_column column;
};

FUSE_DEVICE fuse_point fuse_find_point(const fuse_shape &shape, int count)
{
#if FUSE_LEVEL_FASTEST
    const fuse_division in_column = fuse_divide(fuse_thread_number(), count, shape.row_reciprocal);
    return fuse_point{in_column.whole < shape.columns, fuse_stored_level((int)in_column.rest, count),
                      fuse_locate(shape, in_column.whole, count)};
#else
    const fuse_division in_row = fuse_divide(fuse_thread_number(), shape.block, shape.block_reciprocal);
    const fuse_division in_block = fuse_divide(in_row.whole, count, shape.row_reciprocal);
    const int64_t column = in_block.whole * shape.block + in_row.rest;
    return fuse_point{column < shape.columns, fuse_stored_level((int)in_block.rest, count),
                      fuse_column_in_block(shape, column, fuse_division{in_block.whole, in_row.rest}, count)};
#endif
}

// For a value just loaded from memory that the kernel also writes. nvcc would otherwise merge that load with one from
// a read-only field that the same select chooses, and send both through the read-only cache.
template <typename T> FUSE_DEVICE T fuse_fresh(T value)
{
    return fuse_hide_origin(value);
}

} // namespace

#endif
