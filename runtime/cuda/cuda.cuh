// What an emitted .cu file needs.
// Define FUSE_F32, FUSE_LEVEL_FASTEST and FUSE_TOP_DOWN as 0 or 1 first.
#ifndef FUSE_DEVICE_CUH
#define FUSE_DEVICE_CUH

#include "core/core.h"
#include "cuda/blocks.cuh"
#include "cuda/maths.cuh"
#include "cuda/passes.cuh"
#include "cuda/relay.cuh"
#include "cuda/totals.cuh"

#ifdef FUSE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

// nvcc compiles the next statement twice, with `near_end` true and false. Most batches of levels so need no test of the
// level, and no branch around a store, which would keep their levels from overlapping.
#define FUSE_PEEL_ENDS(is_near_end)                                                                                    \
    _Pragma("unroll") for (int near_end = 0; near_end < 2; near_end++) if (near_end == (int)(is_near_end))

// The same for a whole loop of `batch` over the first levels of a sweep's batches. The inner ones get a loop to
// themselves, with one branch and no clamped index, since a sweep's warp pays for every instruction.
#define FUSE_BATCHES(first, last, inner_first, inner_last, step, before)                                               \
    _Pragma("unroll 1") for (int batch = (first); !((last)before batch);)                                              \
        _Pragma("unroll") for (int near_end = 1; near_end >= 0; near_end--)                                            \
            _Pragma("unroll 1") for (; near_end ? !((last)before batch) &&                                             \
                                                      (batch before(inner_first) || (inner_last)before batch)          \
                                                : !((inner_last)before batch);                                         \
                                     batch += (step))
#define FUSE_BATCHES_UP(first, last, inner_first, inner_last, size)                                                    \
    FUSE_BATCHES(first, last, inner_first, inner_last, size, <)
#define FUSE_BATCHES_DOWN(first, last, inner_first, inner_last, size)                                                  \
    FUSE_BATCHES(first, last, inner_first, inner_last, -(size), >)

namespace // models of different precision or layout link together
{

// Marks a call in a profiler's timeline, with -DFUSE_NVTX.
struct fuse_range {
#ifdef FUSE_NVTX
    explicit fuse_range(const char *name)
    {
        nvtxRangePushA(name);
    }
    ~fuse_range()
    {
        nvtxRangePop();
    }
#else
    explicit fuse_range(const char *) {}
#endif
};

} // namespace

#endif
