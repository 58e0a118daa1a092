"""A light CPU kernel asks the cache for nearly every line of its fields, and for little else."""

import subprocess

import numpy as np
import pytest
from support import ROOT, run_fusec

# Counts the requests for each line of one arena, in which the fields lie far apart.
HOST = """
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
enum { COLUMNS = 8192, LEVELS = 50, ROOM = 2 * COLUMNS * (LEVELS + 1), LINE = 64 / sizeof(double) };
static _Alignas(64) double arena[5][ROOM];
static int requests[5][ROOM / LINE], strays;
static void note(const void *address, ...)
{
    const uintptr_t line = ((uintptr_t)address - (uintptr_t)arena) / 64;
    ++*(line < 5 * ROOM / LINE ? &requests[line / (ROOM / LINE)][line % (ROOM / LINE)] : &strays);
}
#define __builtin_prefetch note
#include "diffusion_cpu.c"

int main(int count, char **words)
{
    const int rows[] = {LEVELS + 1, LEVELS, LEVELS + 1, 1, LEVELS};
    fuse_grid grid = {.columns = COLUMNS, .levels = LEVELS, .block = atoi(words[2]), .z_face = arena[0]};
    diffusion_params params = {.dt = 1};
    fuse_context *ctx = fuse_context_create(NULL);
    if (words[1][0] == 'e'
            ? diffusion_diffusion_cpu(ctx, &grid, &params,
                                      &(diffusion_diffusion_fields){arena[1], arena[2], arena[3], arena[4]})
            : diffusion_diffusion_implicit_cpu(
                  ctx, &grid, &params, &(diffusion_diffusion_implicit_fields){arena[1], arena[2], arena[3], arena[4]}))
        return 1;
    for (int field = 0; field < 5; field++) {
        const int lines = rows[field] * COLUMNS / LINE;
        int inside = 0, outside = field ? 0 : strays;
        for (int line = 0; line < ROOM / LINE; line++)
            *(line < lines ? &inside : &outside) += requests[field][line] > 0;
        printf("%d %d %d\\n", lines, inside, outside);
    }
}
"""


@pytest.mark.parametrize(
    "layout, order, blocks",
    [
        ("column-fastest", "bottom-up", [0, 32, 128, 1024]),
        ("column-fastest", "top-down", [0, 32]),
        ("level-fastest", "bottom-up", [0]),
        ("level-fastest", "top-down", [0]),
    ],
)
def test_every_field_is_fetched_ahead(tmp_path, layout, order, blocks):
    source = ROOT / "examples" / "diffusion" / "diffusion.fuse"
    run_fusec(source, "-o", tmp_path, "--target=cpu", f"--layout={layout}", f"--level-order={order}")
    (tmp_path / "host.c").write_text(HOST)
    subprocess.run(["cc", "-march=native", "host.c", "fuse_runtime.c", "-lm"], cwd=tmp_path, check=True)
    for scheme in ["explicit", "implicit"]:
        for block in blocks:
            lines = subprocess.check_output([tmp_path / "a.out", scheme, str(block)], text=True).splitlines()
            lengths, fetched, wasted = np.array([line.split() for line in lines], int).T
            assert (fetched > 0.93 * lengths).all(), (scheme, block)
            assert fetched.sum() > 0.99 * lengths.sum(), (scheme, block)
            assert wasted.sum() < 0.03 * lengths.sum(), (scheme, block)
