/* What emitted code asks of the runtime. Hosts do not include this. */
#ifndef FUSE_LAUNCH_H
#define FUSE_LAUNCH_H

#include <stdbool.h>

#include "fuse_runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

#define fuse_choose_layout fuse_choose_layout_abi2
#define fuse_begin_launches fuse_begin_launches_abi2
#define fuse_launch fuse_launch_abi2
#define fuse_upload_arguments fuse_upload_arguments_abi2
#define fuse_host_scratch FUSE_SYMBOL(fuse_host_scratch)
#define fuse_host_threads FUSE_SYMBOL(fuse_host_threads)

typedef enum {
    FUSE_POINTWISE, /* a thread per point */
    FUSE_TILE,      /* a block owns `tile_columns` whole columns, and its threads share out their points */
    FUSE_MARCH,     /* a thread per column */
    FUSE_CHUNK,     /* a block owns whole columns, and a thread a few neighbouring levels of one */
} fuse_schedule;

/* The first parameter of every kernel: 56 bytes. */
typedef struct {
    int64_t columns;
    int64_t block;             /* the host's, and never 0 */
    uint64_t block_reciprocal; /* UINT64_MAX / block */
    union {
        uint64_t row_reciprocal; /* pointwise: UINT64_MAX / the points in a column */
        char *buffers;           /* otherwise: device memory for each block's buffers, where they are not shared */
    };
    char *scratch; /* the call's scratch fields, end to end */
    int32_t levels;
    int32_t tile_columns; /* a power of two, unless levels are in the lanes; in a march, one for each thread */
    int32_t rows;         /* the threads that share a column, in each of the passes that run side by side */
    int32_t pitch;        /* the room for a column in a buffer */
} fuse_shape;

/* What the compiler knows of a kernel. */
typedef struct {
    const char *name;
    /* The first keeps its buffers in shared memory, or cuts its columns into chunks; it is null with --no-shared. The
     * second, if there is one, serves columns of any height: its buffers are at `shape.buffers`, or its chunks whole.
     */
    const void *usual_variant, *tall_variant;
    fuse_schedule schedule;
    bool is_level_fastest;
    bool has_level_lanes;     /* neighbouring threads have neighbouring levels, and not columns */
    bool has_faces;           /* so there is a level more to share out */
    bool has_sweep;           /* tile: some step runs on one thread per column */
    int32_t columns, threads; /* of a block, as the compiler would like them */
    int32_t chunk_levels;
    int32_t max_threads,
        max_threads_tall; /* the launch bounds, which are also the threads that a multiprocessor holds */
    int32_t real_bytes;
    int32_t level_buffers, column_buffers, profile_buffers;
    int32_t passes; /* of a loop, that a tile of all its `columns` runs side by side; or 0 */
    int32_t wide_level_buffers, wide_column_buffers; /* more, for each of those */
    int32_t relay_slots;
} fuse_kernel;

#ifdef __CUDACC__
#define FUSE_INLINE static inline __host__ __device__
#else
#define FUSE_INLINE static inline __attribute__((unused))
#endif

/* A block's buffers are its level buffers, then its column buffers, then its profiles, in cells the size of a real. */
FUSE_INLINE int64_t fuse_level_buffer_cells(const fuse_shape *shape)
{
    return (int64_t)shape->tile_columns * shape->pitch;
}

/* Rounded up so that every block's cells start on a sector of device memory. */
FUSE_INLINE int64_t fuse_block_cells(const fuse_shape *shape, int level_buffers, int column_buffers,
                                     int profile_buffers)
{
    const int64_t cells = level_buffers * fuse_level_buffer_cells(shape) +
                          (int64_t)column_buffers * shape->tile_columns +
                          profile_buffers * ((int64_t)shape->levels + 1);
    return (cells + 7) / 8 * 8;
}

enum { FUSE_RELAY_LEVELS = 32 };

/* A thread's cells in the relay of cuda/relay.cuh. The last is only ever prefetched. */
FUSE_INLINE int64_t fuse_relay_cells(int32_t slots)
{
    return slots ? (int64_t)slots * FUSE_RELAY_LEVELS + 1 : 0;
}

/* The buffers of a kernel, with those of an array whose length comes with the call. No memory could hold the most. */
FUSE_INLINE int32_t fuse_add_buffers(int32_t buffers, int32_t components)
{
    return components > INT32_MAX - buffers ? INT32_MAX : buffers + components;
}

/* How many of a loop's passes, from `first` on, run side by side. */
FUSE_INLINE int32_t fuse_count_passes(int32_t first, int32_t end, int32_t most)
{
    return first >= end ? 0 : (uint32_t)end - (uint32_t)first < (uint32_t)most ? end - first : most;
}

/* No more than have an element each of an array, from `position` on. Those beyond its ends are clamped to one. */
FUSE_INLINE int32_t fuse_count_unclamped(int32_t most, int32_t position, int32_t last)
{
    return position < 0 || position >= last ? 1 : last - position < most ? last - position + 1 : most;
}

/* A scratch field has room for a face field of reals in the host's layout, its last block whole. */
FUSE_INLINE int64_t fuse_scratch_field_cells(int64_t padded_columns, int32_t levels)
{
    return (padded_columns * ((int64_t)levels + 1) + 63) / 64 * 64;
}

typedef struct {
    int32_t multiprocessors;
    int32_t threads_per_multiprocessor;
    int32_t shared_per_block; /* in bytes, with opting in */
    int32_t shared_per_multiprocessor;
} fuse_device_limits;

/* Blocks and grids have one dimension. A pointwise kernel covers the points of whole host blocks. */
typedef struct {
    fuse_shape shape; /* without its pointers */
    int64_t blocks;
    int32_t threads;
    int32_t passes; /* that run side by side, or 0; the threads are then this times `tile_columns` times `rows` */
    int32_t shared_bytes;
    bool uses_tall_variant;
    int64_t global_buffer_bytes, relay_bytes;
} fuse_layout;

/* A pure function. False if the grid is too large for any launch. */
bool fuse_choose_layout(const fuse_kernel *kernel, const fuse_grid *grid, const fuse_device_limits *device,
                        fuse_layout *layout);

/* The CUDA calls, which the .cu file hands to the runtime; fuse_cuda_calls.cuh defines `fuse_cuda_calls`. */
typedef struct fuse_device_calls fuse_device_calls;

/* The kernels of one proc. */
typedef struct {
    const char *name;
    const fuse_device_calls *calls;
    const fuse_kernel *kernels;
    int32_t kernel_count;
    int32_t scratch_fields;
    int32_t argument_bytes; /* the most that a kernel takes through the argument buffer */
    int32_t param_limit;    /* which the helper kernels keep too; at least 64 */
} fuse_proc;

/* One call of a proc, on the caller's stack. */
typedef struct {
    fuse_context *ctx;
    const fuse_proc *proc;
    const fuse_grid *grid;
    char *scratch, *buffers;
    void *arguments; /* the argument buffer, in device memory */
} fuse_launches;

/* Reserves all the device memory that the call needs, so that a refusal comes before anything is written. */
fuse_status fuse_begin_launches(fuse_launches *call, fuse_context *ctx, const fuse_proc *proc, const fuse_grid *grid);

/* Fills the argument buffer, on the stream and from kernel parameters, so that replaying a graph reads no host memory.
 */
fuse_status fuse_upload_arguments(const fuse_launches *call, const void *bytes, size_t size);

/* `parameters` is as for cudaLaunchKernel; its first entry is set here, to the shape. */
fuse_status fuse_launch(const fuse_launches *call, int kernel, void **parameters);

/* Host memory that the context owns, aligned to 4096 bytes, and good until the next request for that `pool` (0 or 1).
 * Null, with the error set, if there is none. */
void *fuse_host_scratch(fuse_context *ctx, int pool, size_t size);

/* The context's `threads` option. */
int fuse_host_threads(const fuse_context *ctx);

#ifdef __cplusplus
}
#endif

#endif
