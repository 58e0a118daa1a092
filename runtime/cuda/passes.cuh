// How the threads of a block share out the passes of a loop that run side by side. Each column has a cell for each
// pass in a wide buffer. What the passes have in common lies in a record for each point.
#ifndef FUSE_PASSES_CUH
#define FUSE_PASSES_CUH

#include "cuda/blocks.cuh"

namespace // models of different precision or layout link together
{

// What the neighbouring threads of a warp hold.
enum fuse_lanes { FUSE_COLUMN_LANES, FUSE_LEVEL_LANES, FUSE_PASS_LANES };

// A thread's work: in column c of the tile and the pass `lane` of those that are running, every rows-th level.
// Each step passes these through fuse_here. Otherwise nvcc computes the addresses of all the steps before the loop, and
// spills them.
struct fuse_share {
    bool exists;
    int c, lane, cell, row, rows;
};

// The count and the width are powers of two.
struct fuse_passes {
    int count, width;
    fuse_lanes order;

    __forceinline__ __device__ int cell(int c, int lane) const
    {
        return order == FUSE_PASS_LANES ? c * count + lane : lane * width + c;
    }

    __forceinline__ __device__ fuse_share of_cell(const fuse_tile &tile, int lanes, unsigned cell) const
    {
        const int inner = order == FUSE_PASS_LANES ? count : width;
        const int low = (int)cell & (inner - 1), high = (int)(cell >> (__ffs(inner) - 1));
        const int c = order == FUSE_PASS_LANES ? high : low, lane = order == FUSE_PASS_LANES ? low : high;
        const bool exists = (unsigned)c < (unsigned)tile.columns && (unsigned)lane < (unsigned)lanes;
        return fuse_share{exists, width == 1 ? 0 : c, lane, (int)cell, 0, 1};
    }

    // In the steps at every point, while `lanes` passes are running and a thread takes `jam` of them.
    __forceinline__ __device__ fuse_share of_points(const fuse_shape &shape, const fuse_tile &tile, int lanes,
                                                    int jam) const
    {
        const unsigned thread = fuse_here((int)threadIdx.x), leaders = (lanes + jam - 1) / jam;
        // A short loop would leave most of each warp idle. Elsewhere that costs less than these divisions.
        const bool is_packed = order == FUSE_PASS_LANES || jam > 1;
        const unsigned across = is_packed ? leaders : count, cells = across * width;
        const unsigned rows = is_packed ? blockDim.x / cells : shape.rows;
        const unsigned seat = order == FUSE_LEVEL_LANES ? thread / rows : thread % cells;
        const unsigned row = order == FUSE_LEVEL_LANES ? thread % rows : thread / cells;
        const int c = width == 1 ? 0 : (int)(order == FUSE_PASS_LANES ? seat / across : seat & (width - 1));
        const int lane = jam * (int)(order == FUSE_PASS_LANES ? seat - c * across : seat >> (__ffs(width) - 1));
        const bool exists = row < rows && c < tile.columns && lane < lanes;
        return fuse_share{exists, c, lane, cell(c, lane), (int)row, (int)rows};
    }

    // In a sweep, or in work on whole columns. The `turn`s between two barriers go to different warps, and so run at
    // once. They leave the first two warps to the sums, and blocks differ in the scheduler that they load.
    __forceinline__ __device__ fuse_share of_columns(const fuse_tile &tile, int lanes, int turn) const
    {
        const unsigned span = (count * width + 31) & ~31, first = 32 * (2 + (blockIdx.x & 3)) + turn * span;
        return of_cell(tile, lanes,
                       fuse_here((int)threadIdx.x) - (first + span <= blockDim.x ? first : blockDim.x - span));
    }
};

// The other passes of a thread that takes several. They are neighbours, so that a warp's first load from a row fetches
// the whole line. One that does not exist repeats the thread's first, and stores nothing.
struct fuse_partners {
    struct pass {
        bool exists;
        int lane, cell;
    };
    const fuse_passes &passes;
    const fuse_share &share;
    int lanes;

    __forceinline__ __device__ pass operator[](int index) const
    {
        const int wanted = share.lane + index + 1, lane = wanted < lanes ? wanted : share.lane;
        return pass{wanted < lanes, lane, passes.cell(share.c, lane)};
    }
};

// A kernel that never has more than one column in a block says so, and then needs no arithmetic on c.
FUSE_DEVICE fuse_passes fuse_begin_passes(const fuse_shape &shape, fuse_lanes order, bool has_one_column)
{
    const int width = has_one_column ? 1 : shape.tile_columns;
    return fuse_passes{(int)(blockDim.x / (unsigned)(width * shape.rows)), width, order};
}

// The same seat or tile, for such a kernel.
FUSE_DEVICE fuse_seat fuse_in_one_column(const fuse_seat &seat)
{
    return fuse_seat{0, (int)threadIdx.x, 1, seat.own};
}

FUSE_DEVICE fuse_tile fuse_in_one_column(const fuse_tile &tile)
{
    return fuse_tile{blockIdx.x, 1, 1, tile.level_cells, tile.column_cells, tile.profile_cells};
}

// The wide buffers follow the `others`.
template <typename T>
FUSE_DEVICE fuse_buffer<T> fuse_wide_level_buffer(const fuse_shape &shape, const fuse_tile &tile,
                                                  const fuse_passes &passes, int others, int slot)
{
    return fuse_level_buffer<T>(shape, tile, others + slot * passes.count, true);
}

template <typename T>
FUSE_DEVICE fuse_buffer<T> fuse_wide_column_buffer(const fuse_tile &tile, const fuse_passes &passes, int others,
                                                   int slot)
{
    return fuse_column_buffer<T>(tile, others + slot * passes.count);
}

// One register then points to all the members of a record, and one instruction loads several.
template <typename T, int record_bytes> struct fuse_member {
    char *first;
    int pitch;

    __forceinline__ __device__ fuse_member beside(int bytes) const
    {
        return fuse_member{first + bytes, pitch};
    }
    __forceinline__ __device__ T &operator()(int c, int k) const
    {
        return *(T *)(first + (int64_t)(c * pitch + k) * record_bytes);
    }
    __forceinline__ __device__ T get(int c, int k) const
    {
        return fuse_fresh((*this)(c, k));
    }
};

template <typename T, int record_bytes>
FUSE_DEVICE fuse_member<T, record_bytes> fuse_record_member(const fuse_shape &shape, const fuse_tile &tile, int offset)
{
    return fuse_member<T, record_bytes>{(char *)tile.level_cells + offset, shape.pitch};
}

// An entry of a table, in a row that is in range. The entry point has checked that 32 bits hold the bytes of a row, so
// one instruction finds the address.
template <typename T> FUSE_DEVICE T fuse_in_row(const T *table, int32_t row, int64_t length, int32_t index)
{
    const char *in_first_row = (const char *)(table + fuse_clamp_index(index, length));
    return *(const T *)(in_first_row + (uint64_t)(uint32_t)row * (uint32_t)(length * sizeof(T)));
}

} // namespace

#endif
