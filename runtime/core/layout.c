/* The shape of a kernel's thread blocks: what the compiler would like, fitted to the grid and the device's limits. */
#include <string.h>

#include "core/layout.h"

enum {
    FUSE_WARP = 32,
    FUSE_SECTOR_BYTES = 32,
    FUSE_LINE_BYTES = 128,             /* a cache line, and one pass through the banks of shared memory */
    FUSE_RESERVED_SHARED_BYTES = 1024, /* what CUDA keeps of shared memory for each block */
    FUSE_MOST_RESIDENT_BLOCKS = 32,
    FUSE_MOST_PASSES = 32,
    FUSE_LEAST_MARCH_WARPS = 2, /* on a multiprocessor, for a march to keep its buffers in shared memory */
    FUSE_BLOCKS_TO_OVERLAP = 3, /* on a multiprocessor, so that some load while others wait at a barrier */
    FUSE_WARPS_TO_STREAM = 12,  /* on a multiprocessor, for a thread per column to keep the memory busy */
};

typedef struct {
    const fuse_kernel *kernel;
    const fuse_device_limits *device;
    fuse_shape shape;
    bool is_tall; /* which variant */
    int32_t passes;
} fuse_draft;

/* A march's column buffers are its spilled variables, which stay in shared memory in either variant. */
static int32_t fuse_spilled_cells(const fuse_draft *draft)
{
    return draft->kernel->schedule == FUSE_MARCH ? draft->kernel->column_buffers : 0;
}

static int64_t fuse_buffer_bytes(const fuse_draft *draft)
{
    const fuse_kernel *kernel = draft->kernel;
    const int32_t level_buffers = fuse_add_buffers(kernel->level_buffers, draft->passes * kernel->wide_level_buffers);
    const int32_t column_buffers = kernel->column_buffers + draft->passes * kernel->wide_column_buffers -
                                   (draft->is_tall ? fuse_spilled_cells(draft) : 0);
    return kernel->real_bytes * fuse_block_cells(&draft->shape, level_buffers, column_buffers, kernel->profile_buffers);
}

static int64_t fuse_shared_bytes(const fuse_draft *draft)
{
    return draft->is_tall ? (int64_t)fuse_spilled_cells(draft) * draft->shape.tile_columns * draft->kernel->real_bytes
                          : fuse_buffer_bytes(draft);
}

/* How many blocks fit in the shared memory of a multiprocessor. */
static int64_t fuse_resident_blocks(const fuse_draft *draft)
{
    const int64_t bytes = fuse_shared_bytes(draft);
    if (bytes == 0)
        return FUSE_MOST_RESIDENT_BLOCKS;
    if (bytes > draft->device->shared_per_block)
        return 0;
    return fuse_most(1, draft->device->shared_per_multiprocessor / (bytes + FUSE_RESERVED_SHARED_BYTES));
}

static int64_t fuse_tile_count(const fuse_draft *draft)
{
    return fuse_divide_up(draft->shape.columns, draft->shape.tile_columns);
}

/* A block runs for long, so the multiprocessors finish together only if each has several. */
static bool fuse_has_few_tiles(const fuse_draft *draft)
{
    return fuse_tile_count(draft) < 4 * (int64_t)draft->device->multiprocessors;
}

static int32_t fuse_thread_bound(const fuse_draft *draft)
{
    return draft->is_tall ? draft->kernel->max_threads_tall : draft->kernel->max_threads;
}

static int32_t fuse_wanted_threads(const fuse_draft *draft)
{
    return (int32_t)fuse_least(draft->kernel->threads, fuse_thread_bound(draft));
}

static int32_t fuse_column_points(const fuse_draft *draft)
{
    return draft->shape.levels + draft->kernel->has_faces;
}

static int32_t fuse_whole_warps(int64_t threads)
{
    return (int32_t)fuse_divide_up(threads, FUSE_WARP) * FUSE_WARP;
}

/* The columns below which a row of a block no longer fills a sector. Levels in the lanes have no such need. */
static int32_t fuse_least_columns(const fuse_draft *draft)
{
    return draft->kernel->has_level_lanes ? 1 : FUSE_SECTOR_BYTES / draft->kernel->real_bytes;
}

/* With levels in the lanes, a column has at least the threads for a cache line, which also keeps them in different
 * banks. A sweep's lanes are then a pitch apart, so they need an odd one. */
static void fuse_share_out_tile(fuse_draft *draft)
{
    const fuse_kernel *kernel = draft->kernel;
    const int32_t points = fuse_column_points(draft),
                  least = kernel->has_level_lanes * FUSE_LINE_BYTES / kernel->real_bytes;
    draft->shape.rows =
        (int32_t)fuse_least(points, fuse_most(fuse_wanted_threads(draft) / draft->shape.tile_columns, least));
    draft->shape.pitch = points | (kernel->has_level_lanes && kernel->has_sweep);
}

static bool fuse_is_too_wide(const fuse_draft *draft)
{
    const int32_t columns = draft->shape.tile_columns;
    const int64_t resident = fuse_resident_blocks(draft);
    if (resident == 0 || columns > fuse_wanted_threads(draft) || columns / 2 >= draft->shape.columns ||
        (int64_t)columns * draft->shape.pitch > INT32_MAX / 2)
        return true;
    return columns > fuse_least_columns(draft) && (resident < FUSE_BLOCKS_TO_OVERLAP || fuse_has_few_tiles(draft));
}

/* A sweep's time is that of one column, however many its warp has. So where shared memory limits the blocks, more
 * columns fill what they leave of it. */
static void fuse_widen_tile(fuse_draft *draft)
{
    const int64_t resident = fuse_resident_blocks(draft);
    if (!draft->kernel->has_level_lanes || !draft->kernel->has_sweep || draft->is_tall ||
        resident * fuse_wanted_threads(draft) > fuse_thread_bound(draft))
        return;
    for (fuse_draft wider = *draft; wider.shape.tile_columns++ < FUSE_WARP && fuse_resident_blocks(&wider) == resident;)
        *draft = wider;
}

/* These give a block's threads, or 0 if the variant does not serve. */
static int32_t fuse_draft_tile(fuse_draft *draft)
{
    draft->shape.tile_columns = draft->kernel->columns;
    for (fuse_share_out_tile(draft); draft->shape.tile_columns > 1 && fuse_is_too_wide(draft);
         fuse_share_out_tile(draft))
        draft->shape.tile_columns /= 2;
    if (!fuse_resident_blocks(draft))
        return 0;
    fuse_widen_tile(draft);
    return fuse_whole_warps(
        fuse_least((int64_t)draft->shape.rows * draft->shape.tile_columns, fuse_wanted_threads(draft)));
}

static bool fuse_has_columns_to_trade(const fuse_draft *draft)
{
    const int32_t columns = draft->shape.tile_columns;
    return columns / 2 >= draft->shape.columns || (columns > fuse_least_columns(draft) && fuse_has_few_tiles(draft));
}

static bool fuse_has_too_many_seats(const fuse_draft *draft)
{
    const int64_t seats = (int64_t)draft->shape.tile_columns * draft->passes;
    return seats > fuse_wanted_threads(draft) || seats * draft->shape.pitch > INT32_MAX / 2 ||
           fuse_resident_blocks(draft) == 0;
}

/* A block alone on its multiprocessor leaves it idle during sweeps. Two with half the passes each are better. */
static bool fuse_gains_by_fewer_passes(const fuse_draft *draft)
{
    fuse_draft halved = *draft;
    halved.passes /= 2;
    return halved.passes && fuse_resident_blocks(draft) == 1 && fuse_resident_blocks(&halved) > 1 &&
           2 * fuse_wanted_threads(draft) <= fuse_thread_bound(draft);
}

/* A block has a seat for each of its columns in each pass that runs at once, and `rows` threads for each seat. */
static int32_t fuse_draft_passes(fuse_draft *draft)
{
    fuse_shape *shape = &draft->shape;
    const int32_t points = fuse_column_points(draft);
    shape->tile_columns = draft->kernel->columns;
    shape->pitch = points | 1;
    for (draft->passes = draft->kernel->passes; fuse_has_columns_to_trade(draft); shape->tile_columns /= 2)
        draft->passes = (int32_t)fuse_least(2 * (int64_t)draft->passes, FUSE_MOST_PASSES);
    while (shape->tile_columns > fuse_least_columns(draft) &&
           (fuse_has_too_many_seats(draft) || fuse_resident_blocks(draft) < FUSE_BLOCKS_TO_OVERLAP))
        shape->tile_columns /= 2;
    while (shape->tile_columns * draft->passes > 1 && fuse_has_too_many_seats(draft))
        *(draft->passes > 1 ? &draft->passes : &shape->tile_columns) /= 2;
    if (!fuse_resident_blocks(draft))
        return 0;
    if (fuse_gains_by_fewer_passes(draft))
        draft->passes /= 2;
    const int32_t seats = shape->tile_columns * draft->passes, unit = (int32_t)fuse_divide_up(FUSE_WARP, seats);
    const int64_t rounds = fuse_divide_up(fuse_most(points, 1), fuse_wanted_threads(draft) / seats);
    shape->rows = (int32_t)fuse_divide_up(fuse_divide_up(fuse_most(points, 1), rounds), unit) * unit;
    return seats * shape->rows;
}

static int64_t fuse_resident_columns(const fuse_draft *draft)
{
    return fuse_least(fuse_resident_blocks(draft) * draft->shape.tile_columns, fuse_thread_bound(draft));
}

static void fuse_choose_march_width(fuse_draft *draft)
{
    draft->shape.tile_columns = FUSE_WARP;
    while (2 * draft->shape.tile_columns <= fuse_wanted_threads(draft))
        draft->shape.tile_columns *= 2;
    fuse_draft narrower = *draft;
    while (narrower.shape.tile_columns > FUSE_WARP) {
        narrower.shape.tile_columns /= 2;
        if (fuse_has_few_tiles(draft) || fuse_resident_columns(&narrower) > fuse_resident_columns(draft))
            *draft = narrower;
    }
}

/* A march that spills has so much to compute at each level that its buffers add little traffic. It gives up their place
 * in shared memory if half as many warps again then run, and the grid has the columns for them. */
static bool fuse_is_crowded(const fuse_draft *draft)
{
    if (draft->is_tall || !draft->kernel->tall_variant)
        return false;
    fuse_draft tall = *draft;
    tall.is_tall = true;
    fuse_choose_march_width(&tall);
    const int64_t resident = fuse_resident_columns(draft);
    const int64_t possible =
        fuse_least(fuse_resident_columns(&tall), fuse_divide_up(draft->shape.columns, draft->device->multiprocessors));
    return resident < FUSE_LEAST_MARCH_WARPS * FUSE_WARP || (fuse_spilled_cells(draft) && 2 * possible >= 3 * resident);
}

static int32_t fuse_draft_march(fuse_draft *draft)
{
    fuse_choose_march_width(draft);
    return fuse_is_crowded(draft) || !fuse_resident_blocks(draft) ? 0 : draft->shape.tile_columns;
}

/* With columns in the lanes, and enough of them, whole columns are faster: they load no halo. */
static int32_t fuse_draft_chunks(fuse_draft *draft)
{
    const fuse_kernel *kernel = draft->kernel;
    const int64_t ample = (int64_t)draft->device->multiprocessors * FUSE_WARPS_TO_STREAM * FUSE_WARP;
    if (draft->is_tall)
        return fuse_draft_march(draft);
    if (!kernel->has_level_lanes && draft->shape.columns >= ample)
        return 0;
    const int64_t rows = fuse_divide_up(fuse_column_points(draft), kernel->chunk_levels);
    draft->shape.tile_columns = kernel->columns;
    while (draft->shape.tile_columns > fuse_least_columns(draft) &&
           (draft->shape.tile_columns * rows > fuse_wanted_threads(draft) || fuse_has_few_tiles(draft)))
        draft->shape.tile_columns /= 2;
    draft->shape.rows = (int32_t)rows;
    return draft->shape.tile_columns * rows > kernel->max_threads ? 0
                                                                  : fuse_whole_warps(draft->shape.tile_columns * rows);
}

static bool fuse_lay_out_columns(fuse_draft draft, fuse_layout *layout)
{
    const fuse_schedule schedule = draft.kernel->schedule;
    layout->threads = draft.kernel->passes     ? fuse_draft_passes(&draft)
                      : schedule == FUSE_TILE  ? fuse_draft_tile(&draft)
                      : schedule == FUSE_CHUNK ? fuse_draft_chunks(&draft)
                                               : fuse_draft_march(&draft);
    layout->shape = draft.shape;
    layout->passes = draft.passes;
    layout->blocks = fuse_tile_count(&draft);
    layout->uses_tall_variant = draft.is_tall;
    const int64_t bytes = fuse_buffer_bytes(&draft);
    const int64_t relay_bytes =
        fuse_relay_cells(draft.kernel->relay_slots) * layout->threads * draft.kernel->real_bytes;
    if (!layout->threads || bytes + relay_bytes > FUSE_MOST_CELLS / layout->blocks)
        return false;
    layout->relay_bytes = relay_bytes * layout->blocks;
    layout->shared_bytes = (int32_t)fuse_shared_bytes(&draft);
    layout->global_buffer_bytes = draft.is_tall ? bytes * layout->blocks : 0;
    return true;
}

static void fuse_lay_out_points(const fuse_draft *draft, int64_t padded_columns, fuse_layout *layout)
{
    const int64_t row = fuse_column_points(draft), points = padded_columns * row;
    int32_t threads = fuse_wanted_threads(draft);
    while (threads % (4 * FUSE_WARP) == 0 && points / threads < 2 * (int64_t)draft->device->multiprocessors)
        threads /= 2;
    layout->shape = draft->shape;
    layout->shape.row_reciprocal = row ? UINT64_MAX / (uint64_t)row : 0;
    layout->threads = threads;
    layout->blocks = fuse_divide_up(points, threads);
}

static bool fuse_is_addressable(const fuse_grid *grid)
{
    if (grid->columns < 1 || grid->columns > FUSE_MOST_CELLS || grid->block < 0 || grid->block > FUSE_MOST_CELLS)
        return false;
    return grid->levels >= 0 && grid->levels < INT32_MAX / 2 &&
           fuse_padded_columns(grid) <= FUSE_MOST_CELLS / (grid->levels + 1);
}

FUSE_WEAK bool fuse_choose_layout(const fuse_kernel *kernel, const fuse_grid *grid, const fuse_device_limits *device,
                                  fuse_layout *layout)
{
    memset(layout, 0, sizeof *layout);
    if (!fuse_is_addressable(grid))
        return false;
    fuse_draft draft = {kernel, device, layout->shape, kernel->usual_variant == NULL, 0};
    draft.shape.columns = grid->columns;
    draft.shape.block = grid->block ? grid->block : grid->columns;
    draft.shape.block_reciprocal = UINT64_MAX / (uint64_t)draft.shape.block;
    draft.shape.levels = grid->levels;
    draft.shape.tile_columns = 1;
    draft.shape.rows = 1;
    draft.shape.pitch = fuse_column_points(&draft);

    if (kernel->schedule == FUSE_POINTWISE) {
        fuse_lay_out_points(&draft, fuse_padded_columns(grid), layout);
    } else if (draft.is_tall || !fuse_lay_out_columns(draft, layout)) {
        draft.is_tall = true;
        if (!kernel->tall_variant || !fuse_lay_out_columns(draft, layout))
            return false;
    }
    return layout->blocks <= INT32_MAX;
}
