"""Each way that a CPU kernel can walk a grid gives the reference's bits, at sizes that fill no vector."""

import json
import platform
import re

import numpy as np
import pytest
from support import run_fusec, run_source

# Neighbours on both sides of a field that is overwritten, windows of each type, a loop, and values from single levels.
STENCIL = """
proc p(in w: face, in s: column, inout T: center, out F: face, out n: int center, out up: bool face, out last: column) {
    F = boundary(w * grad(T), bottom = s, top = 0)
    up = F > 0
    var count = 0
    for i in range(int(4 * abs(T)) + k_center) { count += i }
    n = fill(shift(count, -1), 7) + int(below(up) && above(up)) + levels
    T = fill(shift(T, -2), 1) - div(F) * bottom(T) + at(T, k_center * 2)
    last = top(T) * 3
}
"""

# Long enough to run in sections, with a sweep, branches and nested loops that span several of them.
CHAIN = """
proc p(in w: face, in s: column, inout T: center, out F: face) {
    sweep up (total = s) {
        var x = abs(T) + 1
        if T > 0 {
            for i in [1, 2, 3, 4, 5, 6] { x = sqrt(x / (i + abs(total))) + 1 / x }
            if x > 1.5 { for i in [7, 8, 9, 10] { x = sqrt(x / i) + 1 / x } }
        }
        if s < 1 {
            for i in range(int(3 * abs(T))) {
                for j in range(i, 9, 2) {
                    x = sqrt(1 / x + j) / sqrt(x)
                    if x > 2 { break }
                }
                x += 1 / sqrt(x)
            }
        }
        total = total / 2 + x
        T = x
    }
    F = total * w
}
"""

TWO_SWEEPS = """
proc p(in w: face, in s: column, inout T: center, out F: face) {
    F = boundary(w * grad(T), bottom = s, top = 0)
    T = solve_tridiagonal(below(F), 9 + abs(T), above(F), fill(shift(T, 2), 1))
}
"""

# Shared values of each type, with a sweep, a loop, a shift, a look-up and an end among them.
PROFILES = """
proc p(in g: center profile, in s: column, inout T: center, out F: face, out shared: center) {
    var mass: center = 0
    sweep down (total = 0) {
        total += sqrt(g) * dz_center
        mass = total
    }
    var root = g
    for i in range(k_center) { root = sqrt(root + i) }
    shared = mass / bottom(mass)
    F = boundary(grad(T) * interp(root), bottom = s * bottom(mass), top = 0)
    T = ifelse(root / g > 1, T * fill(shift(root, 1), 2), at(mass, int(4 * abs(T)))) + int(mass / 3) * s
}
"""

# Neighbours from one level away to more than a vector, of a field that is overwritten, of one that is not, and of a
# profile. The branch's load lies ahead of the others.
WIDE_STENCIL = """
proc p(in w: face, in g: center profile, in s: column, inout T: center, out F: face) {
    F = fill(shift(w, 3), s) + fill(shift(w, -2), 2) - w * fill(shift(w, 17), 3)
    T = fill(shift(T, 1), 4) * fill(shift(T, -1), 5) + T * fill(shift(T, 9), 6) + g * fill(shift(g, 2), 7)
    if T > 1 { T = exp(0 * T) * fill(shift(g, 4), 8) }
}
"""

# In each, a field is stored by the second sweep. Only in the first two is it free to hold a buffer until then.
SWEEPS_BACK = """
proc p(in w: face, in s: column, inout T: center, out F: face, out x: center) {{
    var y: center = 0
    sweep up (total = s) {{
        total = total / 2 + {first}
        y = total
    }}
    var z: center = 0
    sweep down (total = s) {{
        total = total / 4 + {second}
        z = total
    }}
    F = w
    {stores}
}}
"""
LODGINGS = [
    (SWEEPS_BACK.format(first="T", second="y", stores="T = z\n x = s"), "T_plane"),
    (SWEEPS_BACK.format(first="T", second="y + total * T / 9", stores="x = z\n T = T"), "x_plane"),
    (SWEEPS_BACK.format(first="T", second="y + total * T / 9", stores="T = z\n x = s"), None),
    (SWEEPS_BACK.format(first="T", second="y + at(y, 1 + int(abs(y)))", stores="T = z\n x = s"), None),
]

NARROWER_VECTORS = [""] + (["-mno-avx512f", "-DFUSE_PORTABLE"] if platform.machine() == "x86_64" else [])

NARROW = "--schedule=cpu_narrow=yes"
NEWTON = "--schedule=cpu_newton=1"


def fields(columns, levels, is_top_down):
    random = np.random.default_rng(levels)
    heights = np.cumsum(random.integers(1, 5, (columns, levels + 1)), axis=1) * 1.0
    return {
        "z_face": ("column face", heights[:, ::-1] if is_top_down else heights),
        "w": ("column face", random.normal(size=(columns, levels + 1))),
        "s": ("column", random.normal(size=columns)),
        "T": ("column level", random.normal(size=(columns, levels))),
    }


@pytest.mark.parametrize(
    "layout, order, precision",
    [
        ("column-fastest", "bottom-up", "f64"),
        ("level-fastest", "bottom-up", "f32"),
        ("level-fastest", "top-down", "f64"),
    ],
)
@pytest.mark.parametrize("source", [STENCIL, CHAIN], ids=["stencil", "chain"])
def test_the_bits_of_the_reference(tmp_path, source, layout, order, precision):
    options = ["--fp=strict", f"--layout={layout}", f"--level-order={order}", f"--precision={precision}"]
    for columns, levels in [(1, 1), (3, 2), (5, 3), (9, 7), (2, 8), (7, 17), (141, 33)]:
        given = fields(columns, levels, order == "top-down")
        got = run_source(tmp_path, source, given, *options, backend="cpu")
        for name, wanted in run_source(tmp_path, source, given, *options).items():
            np.testing.assert_array_equal(got[name], wanted, f"{name} on {columns} × {levels}")


def emit(folder, source, *options):
    (folder / "m.fuse").write_text(source)
    run_fusec(folder / "m.fuse", "-o", folder, "--target=cpu", "--layout=level-fastest", *options)
    return (folder / "m_cpu.c").read_text(), json.loads((folder / "m.report.json").read_text())


def test_a_level_fastest_stencil_is_not_transposed(tmp_path):
    code, report = emit(tmp_path, STENCIL)
    assert "FUSE_LEVEL_LANES" in code
    assert "a SIMD lane per level" in json.dumps(report)


def test_a_long_chain_runs_in_sections(tmp_path):
    code, _ = emit(tmp_path, CHAIN)
    assert code.count("FUSE_SECTION {") > 3
    assert code.count("FUSE_REPEAT(") == 2


def assert_same(got, wanted, **tolerance):
    for name, field in wanted.items():
        np.testing.assert_allclose(got[name], field, **({"rtol": 0} | tolerance), err_msg=name)


@pytest.mark.parametrize("keys", ["cpu_band=3", "cpu_band=8,cpu_columns=272,cpu_prefetch=no"])
def test_bands_of_levels_along_wide_tiles(tmp_path, keys):
    for columns, levels in [(600, 1), (299, 4), (611, 12)]:
        given = fields(columns, levels, is_top_down=False)
        got = run_source(tmp_path, TWO_SWEEPS, given, "--fp=strict", f"--schedule={keys}", backend="cpu")
        assert_same(got, run_source(tmp_path, TWO_SWEEPS, given, "--fp=strict"))


@pytest.mark.parametrize("flags", NARROWER_VECTORS)
@pytest.mark.parametrize("order, precision", [("bottom-up", "f64"), ("top-down", "f32")])
def test_neighbours_are_slid_out_of_one_load(tmp_path, monkeypatch, flags, order, precision):
    monkeypatch.setenv("FUSE_CFLAGS", f"-O1 {flags}")
    options = ["--fp=strict", "--layout=level-fastest", f"--level-order={order}", f"--precision={precision}"]
    for columns, levels in [(1, 1), (60, 1), (30, 5), (9, 16), (9, 17), (5, 31), (7, 36), (7, 45), (300, 70)]:
        given = fields(columns, levels, order == "top-down") | {"g": ("level", np.linspace(1, 2, levels))}
        got = run_source(tmp_path, WIDE_STENCIL, given, *options, backend="cpu")
        assert_same(got, run_source(tmp_path, WIDE_STENCIL, given, *options))
    code, _ = emit(tmp_path, WIDE_STENCIL, *options)
    assert {"T", "w", "g"} == set(re.findall(r"fuse_move_cursor\(&(\w+)_cursor", code))


@pytest.mark.parametrize("flags", NARROWER_VECTORS)
@pytest.mark.parametrize("source, order", [(TWO_SWEEPS, "top-down"), (CHAIN, "bottom-up")], ids=["solver", "chain"])
def test_narrow_tiles(tmp_path, monkeypatch, flags, source, order):
    monkeypatch.setenv("FUSE_CFLAGS", f"-O1 {flags}")
    options = ["--fp=strict", "--layout=level-fastest", f"--level-order={order}"]
    for columns, levels in [(1, 1), (37, 3), (64, 8), (43, 21)]:
        given = fields(columns, levels, order == "top-down")
        got = run_source(tmp_path, source, given, *options, NARROW, backend="cpu")
        assert_same(got, run_source(tmp_path, source, given, *options))


def test_tiles_are_narrow_unless_a_long_chain_would_set_the_pace(tmp_path):
    sweep = "proc p(inout T: center) {{ sweep up (x = 0) {{ x = {}\n T = x }} }}"
    assert "cpu_narrow=yes" in emit(tmp_path, TWO_SWEEPS)[0]
    assert "cpu_narrow=yes" in emit(tmp_path, sweep.format("x + exp(T)"))[0]
    assert "cpu_narrow=no" in emit(tmp_path, sweep.format("exp(x) + T"))[0]
    assert "cpu_narrow=no" in emit(tmp_path, TWO_SWEEPS, "--schedule=cpu_columns=64")[0]


@pytest.mark.parametrize("layout", ["column-fastest", "level-fastest"])
@pytest.mark.parametrize("source, home", LODGINGS, ids=["updated", "output", "still read", "looked up"])
def test_a_buffer_lives_in_a_field_only_while_that_is_free(tmp_path, monkeypatch, layout, source, home):
    monkeypatch.setenv("FUSE_CFLAGS", "-O1")
    options = ["--fp=strict", f"--layout={layout}"]
    given = fields(37, 19, is_top_down=False)
    got = run_source(tmp_path, source, given, *options, backend="cpu")
    assert_same(got, run_source(tmp_path, source, given, *options))
    code, _ = emit(tmp_path, source, *options)
    assert re.findall(r"_buffer = (\w+_plane)", code) == ([home] if home else [])


@pytest.mark.parametrize("tuning", ["generic", "znver3"] if platform.machine() == "x86_64" else [])
def test_a_sweeps_quotients_divide_by_anything(tmp_path, monkeypatch, tuning):
    monkeypatch.setenv("FUSE_CFLAGS", f"-mtune={tuning}")
    source = """
    proc p(in x: center, in d: center, out q: center, out r: center) {
        sweep up (count = 0) {
            let divisor = ifelse(count < 0, 1, d)
            q = x / divisor
            r = 3 / divisor
            count += abs(x)
        }
    }"""
    special = [0.0, -0.0, 5e-324, 1e-310, -1e-300, 3.0, -0.7, 1e300, 1.7e308, np.inf, -np.inf, np.nan]
    x, d = np.meshgrid(special, special)
    given = {"x": ("column level", x), "d": ("column level", d)}
    got = run_source(tmp_path, source, given, "--layout=level-fastest", NARROW, backend="cpu")
    with np.errstate(all="ignore"):
        assert_same(got, {"q": x / d, "r": 3 / d}, rtol=2 * np.finfo(float).eps, atol=1e-323)
    assert emit(tmp_path, source, NARROW)[0].count("v_sooner_quotient(") == 2


def test_a_long_body_spreads_its_prefetches(tmp_path):
    lines = emit(tmp_path, CHAIN.replace("abs(T) + 1", "exp(exp(exp(exp(exp(exp(T * below(w)))))))"))[0].splitlines()
    found = [number for number, line in enumerate(lines) if "FUSE_PREFETCH" in line]
    assert len(found) > 1
    assert found[-1] - found[0] >= len(found)


@pytest.mark.parametrize("options", [[], ["--layout=level-fastest", "--level-order=top-down", "--precision=f32"]])
def test_what_depends_on_profiles_alone_is_computed_once(tmp_path, options):
    options = [*options, "--geometry=flat", "--fp=strict"]
    for columns, levels in [(1, 1), (37, 19)]:
        given = fields(columns, levels, "--level-order=top-down" in options)
        given |= {"z_face": ("face", given["z_face"][1][0]), "g": ("level", np.linspace(1, 2, levels))}
        got = run_source(tmp_path, PROFILES, given, *options, backend="cpu")
        assert_same(got, run_source(tmp_path, PROFILES, given, *options))
    run_fusec(tmp_path / "model.fuse", "-o", tmp_path, "--target=cpu", *options)
    once, for_each_column = (tmp_path / "model_cpu.c").read_text().split("// Kernel 2 of 2")
    assert "v_sqrt" in once
    assert "v_sqrt" not in for_each_column


def test_newtons_method_divides_by_anything(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSE_CFLAGS", "-mtune=generic")  # tuned for AMD, the C would keep to the divider
    source = "proc p(in x: center, in d: center, out q: center) { q = x / d }"
    special = [0.0, -0.0, 5e-324, 1e-310, -1e-300, 3.0, -0.7, 1e300, 1.7e308, np.inf, -np.inf, np.nan]
    x, d = np.meshgrid(special, special)
    got = run_source(tmp_path, source, {"x": ("column level", x), "d": ("column level", d)}, NEWTON, backend="cpu")
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(got["q"], x / d, rtol=2 * np.finfo(float).eps, atol=1e-323)
    assert "v_newton_quotient(" in emit(tmp_path, source, NEWTON)[0]
