// How the threads of a block share out its columns, and the buffers in which they hand values on.
#ifndef FUSE_BLOCKS_CUH
#define FUSE_BLOCKS_CUH

#include "cuda/fields.cuh"

namespace // models of different precision or layout link together
{

// The columns of a thread block, and the memory of its buffers.
struct fuse_tile {
    int64_t first; // column
    int width;
    int columns; // fewer than `width` in the last tile
    fuse_real *level_cells, *column_cells, *profile_cells;
};

FUSE_DEVICE fuse_tile fuse_begin_tile(const fuse_shape &shape, bool in_shared, int level_buffers, int column_buffers,
                                      int profile_buffers)
{
    FUSE_SHARED_MEMORY(shared);
    const int64_t first = (int64_t)blockIdx.x * shape.tile_columns, left = shape.columns - first;
    fuse_real *levels = in_shared
                            ? (fuse_real *)shared
                            : (fuse_real *)shape.buffers +
                                  blockIdx.x * fuse_block_cells(&shape, level_buffers, column_buffers, profile_buffers);
    fuse_real *columns = levels + level_buffers * fuse_level_buffer_cells(&shape);
    return fuse_tile{first,
                     shape.tile_columns,
                     left < shape.tile_columns ? (int)left : shape.tile_columns,
                     levels,
                     columns,
                     columns + column_buffers * shape.tile_columns};
}

// A march's column cells hold its spilled variables, which are in shared memory wherever its buffers are.
FUSE_DEVICE fuse_tile fuse_begin_spilling(const fuse_shape &shape, bool in_shared, int level_buffers, int spilled)
{
    FUSE_SHARED_MEMORY(shared);
    fuse_tile tile = fuse_begin_tile(shape, in_shared, level_buffers, in_shared ? spilled : 0, 0);
    if (!in_shared)
        tile.column_cells = (fuse_real *)shared;
    return tile;
}

// A thread's place in its block. It is the row-th of the threads that share column c, and in a tile it takes every
// rows-th level of every step-th column from there on.
struct fuse_seat {
    int c, row, step;
    int own; // the column whose sweeps, and whose work on the whole column, it runs; that may be beyond the tile
};

FUSE_DEVICE fuse_seat fuse_take_seat(const fuse_shape &shape, bool has_level_lanes, int passes = 1)
{
    const unsigned thread = threadIdx.x, rows = shape.rows * passes, width = shape.tile_columns;
    // Each of a multiprocessor's four schedulers has every fourth warp, so blocks differ in the warp that sweeps.
    const int moved = (int)thread - 32 * (int)(blockIdx.x & (blockDim.x >= 128 ? 3 : blockDim.x >= 64));
    const int own = moved < 0 ? moved + (int)blockDim.x : moved;
    const unsigned step = has_level_lanes ? blockDim.x / rows : width;
    const unsigned c = has_level_lanes ? thread / rows : thread & (width - 1);
    const unsigned row = has_level_lanes ? thread % rows : thread >> (__ffs((int)width) - 1);
    return fuse_seat{(int)(thread < step * rows ? c : width), (int)row, (int)step, own};
}

// The levels that a thread writes, from `first` on. One with no column reads its block's first, to reach the barrier.
struct fuse_chunk {
    int64_t column;
    int first;
    bool exists;
};

// `start` is where a march through the whole column begins, and `stride` goes from one chunk to the next.
FUSE_DEVICE fuse_chunk fuse_begin_chunk(const fuse_shape &shape, bool is_cut, int start, int stride)
{
    const fuse_seat seat = is_cut ? fuse_take_seat(shape, FUSE_LEVEL_FASTEST) : fuse_seat{(int)threadIdx.x, 0, 0, 0};
    const int64_t first = (int64_t)blockIdx.x * shape.tile_columns, column = first + seat.c;
    const bool exists = column < shape.columns && seat.c < shape.tile_columns;
    return fuse_chunk{exists ? column : first, start + seat.row * stride, exists};
}

// A value at column c of the tile and level k; or, with one index, one for each column or for each level.
template <typename T> struct fuse_buffer {
    T *cells;
    int column_step, level_step;

    __forceinline__ __device__ T &operator()(int c, int k = 0) const
    {
        return cells[c * column_step + k * level_step];
    }
    __forceinline__ __device__ T get(int c, int k = 0) const
    {
        return fuse_fresh((*this)(c, k));
    }
};

// Neighbouring threads have neighbouring cells, and so meet in no bank.
template <typename T>
FUSE_DEVICE fuse_buffer<T> fuse_level_buffer(const fuse_shape &shape, const fuse_tile &tile, int slot,
                                             bool has_level_lanes)
{
    T *cells = (T *)(tile.level_cells + slot * fuse_level_buffer_cells(&shape));
    return has_level_lanes ? fuse_buffer<T>{cells, shape.pitch, 1} : fuse_buffer<T>{cells, 1, tile.width};
}

// One of the proc's own long arrays: a level buffer for each component.
template <typename T> struct fuse_buffers {
    fuse_buffer<T> first;
    int64_t component_step;

    __forceinline__ __device__ fuse_buffer<T> operator()(int component) const
    {
        return fuse_buffer<T>{first.cells + component * component_step, first.column_step, first.level_step};
    }
};

template <typename T>
FUSE_DEVICE fuse_buffers<T> fuse_own_array(const fuse_shape &shape, const fuse_tile &tile, int slot,
                                           bool has_level_lanes)
{
    return fuse_buffers<T>{fuse_level_buffer<T>(shape, tile, slot, has_level_lanes), fuse_level_buffer_cells(&shape)};
}

template <typename T> FUSE_DEVICE fuse_buffer<T> fuse_column_buffer(const fuse_tile &tile, int slot)
{
    return fuse_buffer<T>{(T *)(tile.column_cells + slot * tile.width), 1, 0};
}

template <typename T>
FUSE_DEVICE fuse_buffer<T> fuse_profile_buffer(const fuse_shape &shape, const fuse_tile &tile, int slot)
{
    return fuse_buffer<T>{(T *)(tile.profile_cells + slot * ((int64_t)shape.levels + 1)), 1, 0};
}

// A variable in one of a thread's own cells of shared memory. That is volatile, or nvcc would keep it in a register
// after all. With a plain reference, `c ? spilled : other` puts `other` on the stack; with a type for each cell, it
// makes a double of two floats.
struct fuse_spilled {
    volatile fuse_real *place;

    __forceinline__ __device__ fuse_spilled(const fuse_tile &tile, int cell, int cells)
    {
        place = tile.column_cells + threadIdx.x * cells + cell;
        *place = 0;
    }
    fuse_spilled(const fuse_spilled &) = default;
    __forceinline__ __device__ void operator=(fuse_real value)
    {
        *place = value;
    }
    __forceinline__ __device__ void operator=(const fuse_spilled &other)
    {
        *place = *other.place;
    }
    __forceinline__ __device__ operator fuse_real() const
    {
        return *place;
    }
};

} // namespace

#endif
