"""Hosts pass the tangent of a param and the adjoint of an array whose length they choose, and get totals."""

import pytest
from emulation import EMULATOR
from host_tools import emulated, need, run, write_files
from support import FUSEC

MODEL = """
param gain: real[2] = [2, 3]

proc weigh(in x: center, in table: scalar[..], out y: center, out sums: center total[2]) {
    y = gain[1] * x * table[k_center]
    sums = [x, y]
}
proc weigh_tl = tangent(weigh, wrt = [gain], of = [y])
proc weigh_ad = adjoint(weigh, wrt = [gain, table], of = [y], accumulate = true)

proc tint(inout q: column[..], in base: center[len(q)] profile) { q *= column_sum(base) }
proc tint_ad = adjoint(tint, wrt = [q, base])
"""

C_HOST = r"""
#include <assert.h>
#include <stdio.h>

#include "model.h"

#ifdef ON_DEVICE
#include <cuda_runtime.h>
#define CALL(proc) model_##proc##_cuda(ctx, &grid, &params, &proc)
#else
#include <stdlib.h>
#include <string.h>
#define CALL(proc) model_##proc##_cpu(ctx, &grid, &params, &proc)
#define cudaMalloc(place, bytes) (*(place) = malloc(bytes))
#define cudaMemcpy(to, from, bytes, kind) memcpy(to, from, bytes)
#endif

static double *counting(int count)
{
    void *memory;
    cudaMalloc(&memory, count * sizeof(double));
    cudaMemcpy(memory, ((double[]){1, 2, 3, 4, 5, 6}), count * sizeof(double), cudaMemcpyHostToDevice);
    return memory;
}

static void show(const double *memory, int count)
{
    double numbers[6];
    cudaMemcpy(numbers, memory, count * sizeof(double), cudaMemcpyDeviceToHost);
    for (int i = 0; i < count; i++)
        printf("%g%c", numbers[i], i + 1 < count ? ' ' : '\n');
}

int main(void)
{
    fuse_context *ctx = fuse_context_create(NULL);
    model_params params = model_default_params();
    fuse_grid grid = {.columns = 3, .levels = 2};
    double *x = counting(6), *y = counting(6), *table = counting(2);
    model_weigh_fields weigh = {.x = x, .table = table, .table_len = {2}, .y = y, .sums = counting(5)};
    weigh.sums_strides.component = 3;
    assert(CALL(weigh) == FUSE_OK);
    show(weigh.sums, 5);

    model_weigh_tl_fields weigh_tl = {.x = x, .table = table, .table_len = {2}, .y = y, .sums = counting(4)};
    weigh_tl.d_y = counting(6);
    weigh_tl.d_gain = counting(2);
    assert(CALL(weigh_tl) == FUSE_OK);
    show(weigh_tl.d_y, 6);

    model_weigh_ad_fields weigh_ad = {.x = x, .table = table, .table_len = {2}, .d_table_len = {1}};
    weigh_ad.d_table = counting(2);
    weigh_ad.d_y = x;
    weigh_ad.d_gain = counting(2);
    assert(CALL(weigh_ad) == FUSE_INVALID_ARGUMENT);
    puts(fuse_last_error(ctx));
    weigh_ad.d_table_len[0] = 2;
    assert(CALL(weigh_ad) == FUSE_OK);
    show(weigh_ad.d_gain, 2);
    show(weigh_ad.d_table, 2);

    model_tint_ad_fields tint_ad = {.q = x, .q_len = {2}, .base = counting(4), .d_q = counting(6), .d_q_len = {3}};
    tint_ad.d_base = counting(4);
    assert(CALL(tint_ad) == FUSE_INVALID_ARGUMENT);
    puts(fuse_last_error(ctx));
    tint_ad.d_q_len[0] = 0;
    assert(CALL(tint_ad) == FUSE_OK);
    show(tint_ad.d_q, 6);
    show(tint_ad.d_base, 4);

    grid.columns = 0;
    assert(CALL(tint_ad) == FUSE_OK);
    show(tint_ad.d_base, 4);
    assert(CALL(weigh) == FUSE_OK && CALL(weigh_ad) == FUSE_OK);
    show(weigh.sums, 5);
    show(weigh_ad.d_gain, 2);
    fuse_context_destroy(ctx);
}
"""

FORTRAN_HOST = """
program host
    use iso_c_binding
    use model_mod
    implicit none
    real(model_real) :: x(2, 2, 2), y(2, 2, 2), d_y(2, 2, 2), sums(2, 2), table(2), d_table(2), d_gain(2)
    real(model_real) :: q(1, 2), d_q(1, 2), base(3, 2), d_base(3, 2)
    type(c_ptr) :: ctx
    integer :: status

    ctx = model_context_create()
    x = reshape([1, 2, 4, 5, 3, 99, 6, 99], shape(x))
    table = [1, 2]
    d_table = table
    d_gain = table
    call model_weigh_tl_cpu(ctx, model_default_params(), x, table, y, sums, d_y, d_gain, status, columns=3)
    if (status /= 0) error stop model_last_error(ctx)
    call model_weigh_ad_cpu(ctx, model_default_params(), x, table, d_table, x, d_gain, status, columns=3)
    if (status /= 0) error stop model_last_error(ctx)
    q(1, :) = [2, 3]
    d_q = 10
    base = reshape([1, 2, 3, 4, 5, 6], shape(base))
    call model_tint_ad_cpu(ctx, model_default_params(), q, base, d_q, d_base, status)
    if (status /= 0) error stop model_last_error(ctx)
    print *, nint([sums, d_y(1, :, 2), d_gain, d_table, d_q, d_base(3, :)])
end program
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("hosts")
    write_files(made, {"model.fuse": MODEL, "host.c": C_HOST, "host.f90": FORTRAN_HOST})
    run(FUSEC, "model.fuse", "-o", ".", "--target", "cuda,cpu", "--strides", "--fortran", cwd=made)
    run("cc", "-O1", "-Wall", "-Wextra", "-Werror", "-fopenmp", "-c", "model_cpu.c", "fuse_runtime.c", cwd=made)
    return made


@pytest.mark.parametrize("target", ["cpu", "cuda"])
def test_c(folder, target):
    """A total keeps to its strides, and is written even by a call with no columns."""
    model = ["-DON_DEVICE", f"-I{EMULATOR}", *emulated(folder, "model.cu")] if target == "cuda" else ["model_cpu.o"]
    run("cc", "-fopenmp", "host.c", *model, "fuse_runtime.o", "-lm", "-o", target, cwd=folder)
    assert run(folder / target, cwd=folder).splitlines() == [
        "6 15 3 18 90",
        "2 4 6 16 20 24",
        "weigh_ad: the extent 0 of 'd_table' is 1, but this call needs 2, to agree with 'table'",
        "1 170",
        "43 233",
        "tint_ad: the extent 0 of 'd_q' is 3, but this call needs 2, to agree with 'q'",
        "3 6 9 28 35 42",
        "14 14 77 77",
        "0 0 0 0",
        "0 0 3 0 0",
        "1 170",
    ]


def test_fortran(folder):
    need("gfortran")
    run(
        "gfortran",
        "-fopenmp",
        "model_mod.f90",
        "host.f90",
        "model_cpu.o",
        "fuse_runtime.o",
        *emulated(folder, "model.cu"),
        "-o",
        "f",
        cwd=folder,
    )
    assert run(folder / "f", cwd=folder).split() == "6 15 18 90 6 24 1 170 43 233 60 150 20 30".split()


def test_nvcc_builds_the_totals(folder, need_nvcc):
    log = run("nvcc", "-Werror", "all-warnings", "-cubin", "-Xptxas", "-v", "model.cu", cwd=folder)
    assert "fuse_add_columns" in log
    assert log.count("bytes spill stores") == log.count(" 0 bytes stack frame, 0 bytes spill stores")
