"""Derivatives of procs with long arrays: against differences, against formulas, and what they cost."""

import json
import re

import array_programs
import numpy as np
import pytest
from support import run_fusec, run_source, thorough, write_netcdf

# What an adjoint treats apart: elements on a tape, one element's own loop, whole arrays in checkpoints, a read in a
# loop within a sweep or in one that the levels leave one by one, and an infinite element that is not used.
RECURRENCES = [
    "for i in range(1, len(q)) { q[i] = sin(q[i] * q[i - 1]) }",
    "for i in range(len(q) - 2, -1, -1) { q[i] = sin(q[i] * q[i + 1]); y *= cos(q[i]) }",
    "for r in range(len(table)) { q[table[r]] *= q[table[r] + 1] }",
    "for i in range(len(q)) { for n in range(at_column) { q[i] = sin(q[i]) * x } }",
]
WHOLE_STATES = [
    "for i in range(len(q)) { for j in range(i) { q[i] -= 0.1 * q[j] * p[j] } }",
    "for n in range(7 * at_column) { q[mod(n, 5)] = sin(q[mod(n, 3)] + q[at_point]) }",
    "for n in range(4 * at_column) { y = cos(x * y) * sin(y) / exp(y); q = 0.7 * sin(q + y * p); swap(q, p) }",
    "for n in range(4 * at_column) { q = sin(q + 0.01 * sum(q)) }",
]
READS = [
    "sweep up (t = 0) { for i in range(len(q)) { t = 0.5 * sin(t + q[i] * c[i]) }; y = t }",
    "for n in range(at_point) { y = sin(y + q[n] + c[n]) }",
    "for n in range(len(q)) { y += q[n] * c[n]; if y > 1.5 { break } }",
    "var d = 1 / ifelse(q > 0.5, q, 0); d[0] = x; for i in range(len(q)) { if q[i] > 0.5 { y += d[i] } }",
]
OWN = RECURRENCES + WHOLE_STATES + READS
COLUMNS = 3


def check(folder, statements, *options, length=7, is_constant=False, more=""):
    programs = [[statement] for statement in statements]
    (folder / "model.fuse").write_text(array_programs.source(programs, length if is_constant else None) + more)
    given = array_programs.inputs(len(programs), length, COLUMNS, 4)
    given["at_column"] = ("column", np.array([0, 2, 6], "i4"))
    chance = np.random.default_rng(2)
    reals = {name: variable for name, variable in given.items() if variable[1].dtype == float}
    given |= {f"d_{name}": (names, chance.uniform(-1, 1, x.shape)) for name, (names, x) in reals.items()}
    done = run_fusec(
        "check-derivatives", folder / "model.fuse", "--in", write_netcdf(folder / "in.nc", given), *options
    )
    assert re.findall(r"(\d+) of \d+ columns pass", done.stdout) == [str(COLUMNS)] * 2, done.stdout + done.stderr


@pytest.mark.parametrize("statements", [array_programs.STATEMENTS, OWN], ids=["common", "own"])
def test_each_statement(statements, tmp_path):
    check(tmp_path, statements, "--proc=main", "--backend=ref")


def test_a_long_constant_extent(tmp_path):
    check(tmp_path, RECURRENCES, "--proc=main", "--backend=ref", length=33, is_constant=True)


@pytest.mark.parametrize("mode", ["tangent(main)", "adjoint(main, checkpoints = 2)"])
@pytest.mark.parametrize("statements", [OWN[::4], thorough(OWN)], ids=["some", "all"])
def test_a_derived_proc_can_be_derived(statements, mode, tmp_path):
    check(tmp_path, statements, "--proc=again", "--backend=ref", more=f"proc again = {mode}")


@pytest.mark.parametrize("backend", [thorough("cpu"), thorough("emu")])
def test_back_ends(backend, tmp_path):
    check(tmp_path, OWN, "--proc=main", "--backend", backend)


MIX = """
proc mix(inout q: center[N], in c: column[len(q)], in base: center[len(q), 2] profile, in rate: scalar[len(q)],
         in n: int center, out y: center, out cost: total) {
    y = c[n] * sum(q)
    cost = 0
    for i in range(len(q)) { cost += rate[i] * column_sum(base[i, 0] * base[i, 1]) }
    for i in range(1, len(q)) { q[i] *= q[i - 1] }
}
proc mix_tl = tangent(mix, wrt = [q, c, base, rate])
proc mix_ad = adjoint(mix, wrt = [q, c, base, rate])
"""


def mix_inputs(length, columns=5, levels=3):
    chance = np.random.default_rng(4)
    shapes = {
        "q": ("column tracer level", (columns, length, levels)),
        "c": ("column tracer", (columns, length)),
        "base": ("tracer pair level", (length, 2, levels)),
        "rate": ("tracer", (length,)),
        "y": ("column level", (columns, levels)),
        "cost": ("", ()),
    }
    given = {
        p + k: (names, chance.uniform(0.8, 1.2, shape)) for k, (names, shape) in shapes.items() for p in ("", "d_")
    }
    return given | {"n": ("column level", chance.integers(-1, 3, (columns, levels), "i4"))}


@pytest.mark.parametrize(
    ("extent", "options"),
    [
        ("..", ["ref"]),
        ("..", ["cpu", "--layout=level-fastest"]),
        ("..", ["emu", "--batch=2"]),
        ("33", ["ref"]),
        thorough("33", ["cpu"]),
        thorough("33", ["emu", "--layout=level-fastest"]),
    ],
)
def test_an_adjoint_against_its_formulas(extent, options, tmp_path):
    given = mix_inputs(4 if extent == ".." else int(extent))
    got = run_source(tmp_path, MIX.replace("N", extent), given, "--proc=mix_ad", *options[1:], backend=options[0])
    q, c, base, rate, d_q, d_y, d_cost = (given[name][1] for name in "q c base rate d_q d_y d_cost".split())
    n = np.maximum(given["n"][1], 0)
    later = np.cumsum((d_q * np.cumprod(q, axis=1))[:, ::-1], axis=1)[:, ::-1]
    is_read = n[:, None, :] == np.arange(len(rate))[:, None]
    wanted = {
        "d_q": later / q + (d_y * np.take_along_axis(c, n, axis=1))[:, None],
        "d_c": (is_read * (d_y * q.sum(axis=1))[:, None]).sum(axis=2),
        "d_base": len(q) * d_cost * rate[:, None, None] * base[:, ::-1],
        "d_rate": len(q) * d_cost * base.prod(axis=1).sum(axis=1),
    }
    for name, values in wanted.items():
        np.testing.assert_allclose(got[name], values, rtol=1e-12, err_msg=name)


def test_a_tangent_against_its_formulas(tmp_path):
    given = mix_inputs(4)
    got = run_source(tmp_path, MIX.replace("N", ".."), given, "--proc=mix_tl")
    q, base, rate, d_q, d_base, d_rate = (given[name][1] for name in "q base rate d_q d_base d_rate".split())
    np.testing.assert_allclose(got["d_q"], np.cumprod(q, axis=1) * np.cumsum(d_q / q, axis=1), rtol=1e-12)
    d_cost = d_rate @ base.prod(axis=1).sum(axis=1) + rate @ (d_base * base[:, ::-1]).sum(axis=(1, 2))
    np.testing.assert_allclose(got["d_cost"], len(q) * d_cost, rtol=1e-12)


def test_a_total_that_gets_no_terms_keeps_every_element(tmp_path):
    source = """proc p(in base: center[..] profile, out y: center) { y = real(sum(base) > 0) }
                proc p_ad = adjoint(p, wrt = [base], accumulate = true)"""
    base = ("tracer level", np.arange(6.0).reshape(3, 2))
    given = {"base": base, "d_base": base, "d_y": ("column level", np.ones((2, 2)))}
    np.testing.assert_array_equal(run_source(tmp_path, source, given, "--proc=p_ad", backend="emu")["d_base"], base[1])


CALLER = """
proc square(inout q: center[OWN], in k: scalar[len(q)], out y: center) {
    y = 0
    for i in range(len(q)) { y += k[i] * q[i] }
    q = q^2
}
proc square_ad = adjoint(square, wrt = [q, k])

proc caller(in q: center[GIVEN], in rate: scalar[len(q)], inout d_q: center[len(q)], out d_rate: total[..]) {
    square_ad(3 * q, rate, d_q, d_rate, 2)
}
"""


@pytest.mark.parametrize(("own", "given"), [("..", ".."), ("..", "33"), ("33", "33"), ("33", "..")])
def test_a_proc_can_call_one(own, given, tmp_path):
    inputs = mix_inputs(33)
    got = run_source(tmp_path, CALLER.replace("OWN", own).replace("GIVEN", given), inputs, "--proc=caller")
    q, rate, d_q = (inputs[name][1] for name in ("q", "rate", "d_q"))
    np.testing.assert_allclose(got["d_q"], 6 * q * d_q + 2 * rate[:, None], rtol=1e-13)
    np.testing.assert_allclose(got["d_rate"], 6 * q.sum(axis=(0, 2)), rtol=1e-13)


SCALED = """
proc scaled(inout q: center[N], in w: face, in source: int[..], in n: int column, out flux: center) {
    q -= 0.1 * div(upwind(w, q, bottom = value(0), top = value(0)))
    flux = 0
    for g in range(N) { sweep down (I = 0) { I = I * exp(-q[g]) + 1; flux += I } }
    for r in range(len(source)) { q[source[r]] *= q[r] }
    for i in range(N) { for step in range(n) { q[i] = sin(q[i]) } }
}
proc scaled_tl = tangent(scaled)
proc scaled_ad = adjoint(scaled, checkpoints = 2)
"""


def test_the_code_does_not_grow_with_the_length(tmp_path):
    def count_lines(length):
        (tmp_path / "p.fuse").write_text(SCALED.replace("N", str(length)), encoding="utf-8")
        run_fusec(tmp_path / "p.fuse", "--target=cpu", "-o", tmp_path)
        return len((tmp_path / "p_cpu.c").read_text(encoding="utf-8").splitlines())

    assert count_lines(750) == count_lines(75)


def test_an_adjoint_moves_bytes_in_proportion_to_the_length(tmp_path):
    def count_bytes(length):
        ones = np.ones((1, length, 2))
        given = {
            "z_face": ("column face", [[0.0, 1, 2]]),
            "w": ("column face", np.ones((1, 3))),
            "source": ("tracer", np.arange(length, dtype="i4")[::-1]),
            "n": ("column", np.array([3], "i4")),
            "d_flux": ("column level", ones[:, 0]),
        } | dict.fromkeys(["q", "d_q"], ("column tracer level", ones))
        source = SCALED.replace("[N]", "[..]").replace("N", "len(q)")
        run_source(tmp_path, source, given, "--proc=scaled_ad", "--stats", tmp_path / "stats.json", backend="emu")
        return json.loads((tmp_path / "stats.json").read_text())["global_bytes"]

    assert 1.5 < count_bytes(200) / count_bytes(100) < 2.01
