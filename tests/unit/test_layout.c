#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "core/layout.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const fuse_device_limits a100 = {108, 2048, 163 * 1024, 164 * 1024};
static const fuse_device_limits p100 = {56, 2048, 48 * 1024, 64 * 1024};

static fuse_kernel kernel_of(fuse_schedule schedule, bool is_level_fastest, int real_bytes, int level_buffers)
{
    return (fuse_kernel){.usual_variant = &a100,
                         .tall_variant = level_buffers || schedule == FUSE_CHUNK ? &a100 : NULL,
                         .schedule = schedule,
                         .is_level_fastest = is_level_fastest,
                         .has_level_lanes = is_level_fastest && schedule != FUSE_MARCH,
                         .has_sweep = schedule == FUSE_MARCH,
                         .columns = schedule == FUSE_MARCH ? 128 : 16,
                         .threads = schedule == FUSE_MARCH ? 128 : 256,
                         .chunk_levels = schedule == FUSE_CHUNK ? 4 : 0,
                         .max_threads = 1024,
                         .max_threads_tall = 1024,
                         .real_bytes = real_bytes,
                         .level_buffers = level_buffers};
}

static fuse_layout layout_on(const fuse_device_limits *device, const fuse_kernel *kernel, int64_t columns, int levels)
{
    fuse_layout layout;
    assert_true(fuse_choose_layout(kernel, &(fuse_grid){.columns = columns, .levels = levels}, device, &layout));
    return layout;
}

static fuse_layout layout_of(const fuse_kernel *kernel, int64_t columns, int levels)
{
    return layout_on(&a100, kernel, columns, levels);
}

static void check_launchable(const fuse_device_limits *device, const fuse_kernel *kernel, int64_t columns, int levels)
{
    const fuse_layout layout = layout_on(device, kernel, columns, levels);
    const fuse_shape *shape = &layout.shape;
    const int points = levels + kernel->has_faces;
    assert_in_range(layout.threads, 32, layout.uses_tall_variant ? kernel->max_threads_tall : kernel->max_threads);
    assert_int_equal(layout.threads % 32, 0);
    assert_in_range(layout.blocks, 1, INT32_MAX);
    assert_in_range(layout.shared_bytes, 0, device->shared_per_block);
    assert_non_null(layout.uses_tall_variant ? kernel->tall_variant : kernel->usual_variant);
    if (kernel->schedule == FUSE_POINTWISE) {
        assert_in_range(layout.blocks * layout.threads - columns * points, 0, layout.threads - 1);
        return;
    }
    assert_true(kernel->has_level_lanes || (shape->tile_columns & (shape->tile_columns - 1)) == 0);
    assert_in_range(shape->tile_columns, 1, layout.threads);
    assert_true(kernel->schedule != FUSE_MARCH || layout.threads == shape->tile_columns);
    if (kernel->schedule == FUSE_CHUNK && !layout.uses_tall_variant) {
        assert_true(shape->rows * kernel->chunk_levels >= points);
        assert_true(shape->rows * shape->tile_columns <= layout.threads);
    }
    assert_in_range(layout.blocks * shape->tile_columns - columns, 0, shape->tile_columns - 1);
    assert_true(shape->pitch >= points);
    const int spilled = layout.uses_tall_variant && kernel->schedule == FUSE_MARCH ? kernel->column_buffers : 0;
    const int64_t bytes =
        kernel->real_bytes *
        fuse_block_cells(shape, kernel->level_buffers, kernel->column_buffers - spilled, kernel->profile_buffers);
    assert_int_equal(layout.shared_bytes,
                     layout.uses_tall_variant ? spilled * layout.threads * kernel->real_bytes : bytes);
    assert_int_equal(layout.global_buffer_bytes, layout.uses_tall_variant ? bytes * layout.blocks : 0);
}

static void check_every_size(const fuse_device_limits *device, const fuse_kernel *kernel)
{
    static const int64_t column_counts[] = {1, 33, 1024, 86400, 50000000};
    for (int levels = 1; levels <= 5000; levels += levels < 300 ? 1 : 47)
        for (size_t i = 0; i < COUNT(column_counts); i++)
            check_launchable(device, kernel, column_counts[i], levels);
}

static void every_layout_can_be_launched(void **state)
{
    (void)state;
    static const int buffer_counts[] = {0, 1, 6, 200};
    for (fuse_schedule schedule = FUSE_POINTWISE; schedule <= FUSE_CHUNK; schedule++) {
        const bool has_buffers = schedule == FUSE_TILE || schedule == FUSE_MARCH;
        for (size_t i = 0; i < (has_buffers ? COUNT(buffer_counts) : 1); i++) {
            for (int bits = 0; bits < 64; bits++) {
                fuse_kernel kernel = kernel_of(schedule, bits & 1, bits & 2 ? 4 : 8, buffer_counts[i]);
                kernel.has_sweep |= schedule == FUSE_TILE && (bits & 4);
                kernel.max_threads = kernel.max_threads_tall = bits & 8 ? 1024 : 160;
                kernel.has_faces = bits & 32;
                kernel.column_buffers = kernel.profile_buffers = buffer_counts[i] / 2;
                check_every_size(bits & 16 ? &a100 : &p100, &kernel);
            }
        }
    }
}

static void pointwise_covers_whole_host_blocks_past_2_to_the_31(void **state)
{
    (void)state;
    fuse_kernel kernel = kernel_of(FUSE_POINTWISE, false, 4, 0);
    kernel.has_faces = true;
    const fuse_grid grid = {.columns = (1LL << 32) + 1, .levels = 63, .block = 16};
    fuse_layout layout;
    assert_true(fuse_choose_layout(&kernel, &grid, &a100, &layout));
    assert_int_equal(layout.blocks * layout.threads, ((1LL << 32) + 16) * 64);
    assert_int_equal(layout.shape.row_reciprocal, UINT64_MAX / 64);
    assert_int_equal(layout.shape.block_reciprocal, UINT64_MAX / 16);
}

static void impossible_grids_are_refused(void **state)
{
    (void)state;
    static const fuse_grid grids[] = {
        {.columns = 1LL << 45, .levels = 63},     {.columns = INT64_MAX, .levels = 63},
        {.columns = 1, .levels = INT32_MAX},      {.columns = 2, .levels = 63, .block = INT64_MAX},
        {.columns = 1, .levels = 1, .block = -1},
    };
    for (fuse_schedule schedule = FUSE_POINTWISE; schedule <= FUSE_CHUNK; schedule++) {
        const fuse_kernel kernel = kernel_of(schedule, false, 8, schedule == FUSE_TILE ? 2 : 0);
        fuse_layout layout;
        for (size_t i = 0; i < COUNT(grids); i++)
            assert_false(fuse_choose_layout(&kernel, &grids[i], &a100, &layout));
    }
}

static void tiles_fill_sectors_and_overlap(void **state)
{
    (void)state;
    for (int bits = 0; bits < 4; bits++) {
        const fuse_kernel kernel = kernel_of(FUSE_TILE, bits & 1, bits & 2 ? 4 : 8, 3);
        for (int levels = 1; levels <= 140; levels++) {
            for (int64_t columns = 1024; columns <= 1 << 20; columns *= 32) {
                const fuse_layout layout = layout_of(&kernel, columns, levels);
                assert_true(kernel.has_level_lanes || layout.shape.tile_columns * kernel.real_bytes >= 32);
                assert_true(layout.blocks >= a100.multiprocessors);
                assert_true(3 * (layout.shared_bytes + 1024) <= a100.shared_per_multiprocessor);
            }
        }
    }
}

static void tall_columns_narrow_the_tile_and_then_leave_shared_memory(void **state)
{
    (void)state;
    fuse_kernel kernel = kernel_of(FUSE_TILE, false, 8, 5);
    assert_int_equal(layout_of(&kernel, 100000, 63).shape.tile_columns, 16);
    assert_int_equal(layout_of(&kernel, 100000, 137).shape.tile_columns, 8);
    assert_int_equal(layout_of(&kernel, 100000, 1100).shape.tile_columns, 2);
    assert_false(layout_of(&kernel, 100000, 4000).uses_tall_variant);
    assert_true(layout_of(&kernel, 100000, 5000).uses_tall_variant);
    kernel.usual_variant = NULL;
    assert_true(layout_of(&kernel, 100000, 63).uses_tall_variant);
}

static void a_march_stays_in_shared_memory_while_warps_fit(void **state)
{
    (void)state;
    const fuse_kernel solve = kernel_of(FUSE_MARCH, false, 8, 2), plain = kernel_of(FUSE_MARCH, false, 8, 0);
    assert_false(layout_of(&solve, 86400, 137).uses_tall_variant);
    assert_true(layout_of(&solve, 86400, 400).uses_tall_variant);
    assert_int_equal(layout_of(&plain, 1024, 137).threads, 32);
    assert_int_equal(layout_of(&plain, 262144, 137).threads, 128);
}

static void a_march_that_spills_gives_up_its_buffers_for_more_warps(void **state)
{
    (void)state;
    fuse_kernel heavy = kernel_of(FUSE_MARCH, false, 8, 3);
    heavy.column_buffers = 69;
    heavy.max_threads = heavy.max_threads_tall = 256;
    assert_true(layout_of(&heavy, 86400, 63).uses_tall_variant);
    assert_int_equal(layout_of(&heavy, 86400, 63).shared_bytes, 128 * 69 * 8);
    assert_false(layout_of(&heavy, 4000, 63).uses_tall_variant);
    assert_false(layout_of(&heavy, 86400, 3).uses_tall_variant);
}

static void columns_are_cut_into_chunks_only_where_that_pays(void **state)
{
    (void)state;
    const fuse_kernel by_column = kernel_of(FUSE_CHUNK, false, 8, 0), by_level = kernel_of(FUSE_CHUNK, true, 8, 0);
    assert_false(layout_of(&by_column, 400, 63).uses_tall_variant);
    assert_true(layout_of(&by_column, 86400, 63).uses_tall_variant);
    assert_false(layout_of(&by_level, 86400, 63).uses_tall_variant);
    assert_true(layout_of(&by_level, 86400, 5000).uses_tall_variant);
}

/* The lanes of a sweep are a pitch apart, and an even pitch would put several in one bank. */
static void a_sweep_with_levels_in_the_lanes_has_an_odd_pitch(void **state)
{
    (void)state;
    fuse_kernel kernel = kernel_of(FUSE_TILE, true, 8, 4);
    kernel.has_sweep = true;
    for (int levels = 1; levels < 300; levels++)
        assert_int_equal(layout_of(&kernel, 86400, levels).shape.pitch, levels | 1);
}

static fuse_kernel kernel_with_passes(int columns, int passes, int wide_buffers)
{
    fuse_kernel kernel = kernel_of(FUSE_TILE, false, 8, 3);
    kernel.columns = columns;
    kernel.passes = passes;
    kernel.wide_level_buffers = kernel.wide_column_buffers = wide_buffers;
    return kernel;
}

/* The kernel finds the number of passes by dividing its threads. */
static void each_pass_of_each_column_has_as_many_threads(void **state)
{
    (void)state;
    for (int bits = 0; bits < 32; bits++) {
        fuse_kernel kernel = kernel_with_passes(bits & 1 ? 64 : 1, bits & 2 ? 32 : 2, bits & 4 ? 7 : 0);
        kernel.threads = bits & 8 ? 96 : 256;
        for (int levels = 1; levels <= 5000; levels += levels < 150 ? 1 : 97) {
            const fuse_layout layout = layout_of(&kernel, bits & 16 ? 86400 : 5, levels);
            assert_int_equal(layout.threads, layout.passes * layout.shape.tile_columns * layout.shape.rows);
            assert_int_equal(layout.threads % 32, 0);
            assert_in_range(layout.threads, 32, kernel.threads);
            assert_in_range(layout.shared_bytes, 0, a100.shared_per_block);
        }
    }
}

static void few_columns_are_traded_for_passes(void **state)
{
    (void)state;
    const fuse_kernel kernel = kernel_with_passes(16, 2, 1);
    const fuse_layout many = layout_of(&kernel, 86400, 30), few = layout_of(&kernel, 432, 30);
    assert_int_equal(many.shape.tile_columns, 16);
    assert_int_equal(many.passes, 2);
    assert_int_equal(few.blocks, 108);
    assert_int_equal(few.passes, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_layout_can_be_launched),
        cmocka_unit_test(pointwise_covers_whole_host_blocks_past_2_to_the_31),
        cmocka_unit_test(impossible_grids_are_refused),
        cmocka_unit_test(tiles_fill_sectors_and_overlap),
        cmocka_unit_test(tall_columns_narrow_the_tile_and_then_leave_shared_memory),
        cmocka_unit_test(a_march_stays_in_shared_memory_while_warps_fit),
        cmocka_unit_test(a_march_that_spills_gives_up_its_buffers_for_more_warps),
        cmocka_unit_test(columns_are_cut_into_chunks_only_where_that_pays),
        cmocka_unit_test(a_sweep_with_levels_in_the_lanes_has_an_odd_pitch),
        cmocka_unit_test(each_pass_of_each_column_has_as_many_threads),
        cmocka_unit_test(few_columns_are_traded_for_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
