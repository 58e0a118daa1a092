"""An independent loop must give the same bits whether its passes take turns or run side by side."""

import array_programs
import numpy as np
import pytest
from support import run_fusec, run_source

SOURCE = """
proc shine(in k: scalar[.., .., ..], in sun: scalar[len(k, 2)], in T: center, in p: center, in μ: column,
           out flux: center, out ground: column) {
    flux = 0
    ground = 0
    if μ > 0 {
        let row = int(3 * T / (1 + T) + T * T / (2 + T) + T / (3 + T))
        let layer = int(4 * p)
        let gases = [T * T * p + 1, p * p * p + 2, T * T * T * T + 3, p * T * T + 4]
        for g in range(len(sun)) {
            var τ = k[row, layer, g] * (1 - p) + k[row + 1, layer, g] * p
            for m in range(len(k, 1)) { τ += k[0, m, g] / gases[layer + m] }
            sweep down (I = sun[g]) {
                I = I / (1 + τ / μ)
                if I > 0.1 { flux += I }
            }
            ground += final(I)
        }
    }
}
"""


def inputs(points, columns=19, levels=6):
    chance = np.random.default_rng(points)
    return {
        "k": ("row layer point", chance.random((4, 3, points))),
        "sun": ("point", chance.random(points)),
        "T": ("column level", chance.uniform(-0.5, 3, (columns, levels))),
        "p": ("column level", chance.random((columns, levels))),
        "μ": ("column", np.where(np.arange(columns) < 10, -1, chance.uniform(0.1, 1, columns))),  # night, then day
    }


@pytest.mark.parametrize(
    ("backend", "schedule"),
    [
        ("cpu", "cpu_passes=lanes"),
        ("emu", "passes=4,jam=2"),
        pytest.param("emu", "passes=32,threads=32", marks=pytest.mark.thorough),
    ],
)
def test_sums_keep_their_order(backend, schedule, tmp_path):
    for points in (1, 37):
        wanted = run_source(tmp_path, SOURCE, inputs(points))
        got = run_source(tmp_path, SOURCE, inputs(points), "--fp=strict", f"--schedule={schedule}", backend=backend)
        for name in ("flux", "ground"):
            np.testing.assert_array_equal(got[name], wanted[name], err_msg=f"{name}, {points} points")


def runs_side_by_side(folder, source, *options):
    """On a CPU, and on a GPU."""
    (folder / "p.fuse").write_text(source, encoding="utf-8")
    run_fusec(folder / "p.fuse", "--target=cuda,cpu", "-o", folder, *options)
    return ["fuse_count_passes" in (folder / name).read_text(encoding="utf-8") for name in ("p_cpu.c", "p.cu")]


def test_a_loop_along_the_rows_of_a_table_runs_side_by_side_unasked(tmp_path):
    assert runs_side_by_side(tmp_path, SOURCE) == [True, True]


def test_a_spectral_loop_takes_the_lanes_before_a_sum_inside_it(tmp_path):
    source = """proc p(in k: scalar[.., ..], in row: int center, in q: center[..], out flux: center) {
        flux = 0
        for g in range(len(k, 1)) { sweep down (I = 1.0) { I *= k[row, g] * sum(q * g); flux += I } }
    }"""
    assert runs_side_by_side(tmp_path, source) == [True, True]
    assert "fuse_count_passes(g," in (tmp_path / "p_cpu.c").read_text(encoding="utf-8")


@pytest.mark.parametrize("options", [[], ["--no-cse"]])
def test_which_loops_are_independent(options, tmp_path):
    for statement in array_programs.INDEPENDENT + array_programs.DEPENDENT:
        source = array_programs.source([[statement]], None)
        found = runs_side_by_side(tmp_path, source, "--proc=main", "--schedule=passes=4,cpu_passes=lanes", *options)
        has_inner_sum = "sum(q)" in statement
        assert found == [statement in array_programs.INDEPENDENT or has_inner_sum] * 2, statement


@pytest.mark.parametrize(
    ("backend", "options"),
    [
        ("cpu", ["--schedule=cpu_passes=lanes"]),
        ("emu", ["--schedule=passes=2,columns=4,lanes=columns"]),
        pytest.param("cpu", ["--schedule=cpu_passes=lanes", "--layout=level-fastest"], marks=pytest.mark.thorough),
        pytest.param(
            "emu", ["--schedule=passes=8,columns=2,lanes=passes,staging=yes,jam=2"], marks=pytest.mark.thorough
        ),
        pytest.param("emu", ["--schedule=passes=4,lanes=levels", "--layout=level-fastest"], marks=pytest.mark.thorough),
    ],
)
def test_passes_that_use_long_arrays(backend, options, tmp_path):
    source, given = array_programs.source([array_programs.INDEPENDENT], None), array_programs.inputs(1, 11)
    wanted = run_source(tmp_path, source, given, "--proc=main")
    got = run_source(tmp_path, source, given, "--proc=main", "--fp=strict", *options, backend=backend)
    for name in array_programs.WRITTEN:
        np.testing.assert_array_equal(got[f"{name}0"], wanted[f"{name}0"], err_msg=name)
