"""Neither a budget nor the size of the grid changes a result."""

import numpy as np
import programs
import pytest
from measure import EXAMPLE_PROCS, LAYOUTS, Model, example_input, random_input, run
from support import run_fusec, thorough, write_netcdf

QUICK_PROCS = ["diffusion_implicit", "advection_van_leer", "kessler", "microphysics", "convection"]


@pytest.mark.parametrize("proc", [proc if proc in QUICK_PROCS else thorough(proc) for proc in EXAMPLE_PROCS])
def test_strict_bits_do_not_depend_on_budgets(proc, tmp_path):
    variables = example_input(proc, 3 if proc == "cloudsc" else 9)
    whole = run(tmp_path, EXAMPLE_PROCS[proc], variables, "--proc", proc, "--fp=strict")
    for budget in ("--param-limit=256", "--max-registers=64", "--no-fuse"):
        cut = run(tmp_path, EXAMPLE_PROCS[proc], variables, "--proc", proc, "--fp=strict", budget)
        for name, values in whole.items():
            assert cut[name].tobytes() == values.tobytes(), (budget, name)


STENCILS = """
    let F = boundary(w * grad(x), bottom = 1, top = 0)
    x -= div(F) / a + fill(shift(a, 2), 0)
    y = F
"""
SWEEPS = """
    sweep down (P = 0) { P = P / 2 + a * x }
    x = solve_tridiagonal(-a, 4 + a, -a, x + above(P)) - column_min(x)
    y = P + w
"""
SUB_STEPS = "for i in range(int(3 * bottom(a))) { x += fill(shift(x, 1), 0) / 4 }; y = w"


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("body", [STENCILS, SWEEPS, SUB_STEPS], ids=["stencils", "sweeps", "sub_steps"])
def test_any_count_of_levels_and_columns(body, layout, tmp_path):
    """At 5,000 levels the buffers leave shared memory."""
    source = f"proc main(in a: center, in w: face, inout x: center, out y: face) {{ {body} }}"
    sizes = [(1, 259), (2, 1), (31, 33), (33, 131), (64, 31), (137, 17), (1100, 5), (5000, 2)]
    for levels, columns in sizes:
        variables = random_input(columns, levels, "ax", "w")
        expected = run(tmp_path, source, variables, backend="ref")
        got = run(tmp_path, source, variables, "--fp=strict", "--layout", layout)
        for name, values in expected.items():
            np.testing.assert_array_equal(got[name], values, f"{name} on {columns} columns of {levels} levels")


@pytest.mark.parametrize(("carries", "options"), [(72, ""), (48, "--precision=f32 --max-registers=72")])
def test_spilled_values_keep_their_bits(carries, options, tmp_path):
    source, variables = programs.carries(carries), random_input(161, 5, "ab")
    assert "fuse_spilled " in Model(tmp_path, source, "--fp=strict", *options.split()).cu.read_text()
    expected = run(tmp_path, source, variables, *options.split(), backend="ref")
    np.testing.assert_array_equal(run(tmp_path, source, variables, "--fp=strict", *options.split())["y"], expected["y"])


def test_spilled_values_stay_in_shared_memory_when_the_buffers_leave_it(tmp_path):
    source = (
        programs.carries(40).rstrip().removesuffix("}") + "sweep up (s = 0) { s += y }\ny = y / top(y) + below(s)\n}"
    )
    variables, options = (
        random_input(33, 700, "ab"),
        ["--fp=strict", "--schedule=schedule=march,batch=0,prefetch=yes,registers=96"],
    )
    assert "fuse_begin_spilling(shape, in_shared" in Model(tmp_path, source, *options).cu.read_text()
    expected = run(tmp_path, source, variables, backend="ref")
    np.testing.assert_array_equal(run(tmp_path, source, variables, *options)["y"], expected["y"])


SCHEDULES = ["march,batch=0,prefetch=yes", "march,batch=0,relay=yes", "march,batch=3", "chunk,batch=3,fallback=yes"]
SCHEDULES += ["tile,lanes=levels,columns=2,batch=2", "tile,lanes=columns,staging=yes,recompute=yes,turns=yes"]


@pytest.mark.parametrize("layout", [thorough("column-fastest"), "level-fastest"])
@pytest.mark.parametrize("body", [STENCILS, SWEEPS, SUB_STEPS], ids=["stencils", "sweeps", "sub_steps"])
def test_strict_bits_do_not_depend_on_the_schedule(body, layout, tmp_path):
    source = f"proc main(in a: center, in w: face, inout x: center, out y: face) {{ {body} }}"
    variables = random_input(37, 35, "ax", "w")
    expected = run(tmp_path, source, variables, backend="ref")
    for wish in SCHEDULES:
        got = run(tmp_path, source, variables, "--fp=strict", "--layout", layout, f"--schedule=schedule={wish}")
        for name, values in expected.items():
            assert got[name].tobytes() == values.tobytes(), (wish, name)


def test_too_few_levels_are_refused_with_the_least(tmp_path):
    source = "proc main(in x: center, out y: column) { y = bottom(shift(x, 3)) }"
    assert run(tmp_path, source, random_input(2, 4, "x"))["y"].shape == (2,)
    files = ["--in", write_netcdf(tmp_path / "in.nc", random_input(2, 3, "x")), "--out", tmp_path / "out.nc"]
    said = run_fusec("run", tmp_path / "model.fuse", "--backend=emu", *files, status=1).stderr
    assert "at least 4 levels" in said
