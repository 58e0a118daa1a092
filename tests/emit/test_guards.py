"""Under --fp relaxed an author's guard holds, a value has one value, and any divisor works."""

import numpy as np
import pytest
from support import run_source

BACKENDS = pytest.mark.parametrize("backend", ["cpu", "emu"])
PRECISIONS = pytest.mark.parametrize("precision", ["f64", "f32"])
TYPES = {"f64": np.float64, "f32": np.float32}

# Each is exactly 0 where x = d. `d` stands for a constant, a parameter, a column's value and a field in turn.
GUARDS = [
    "sqrt(1 - min(x, d) / d)",
    "sqrt(3 * (1 - (x / d)^2))",
    "(1 - x / d)^1.7",
    "(1 - x / d)^2",
    "log(2 - x / d)",
    "acos(x / d)",
    "floor(x / d) - 1",
    "mod(x / d, 1)",
    "real(x / d != 1)",
    "real(x * x - d * d != 0)",
    "sqrt(1 - exp(x / d - 1))",
    "sqrt(1 - fill(shift(x / d, 1), 1))",
    "sqrt(1 - ifelse(x > 0, x / d, 0))",
    "sqrt(1 - column_max(x / d))",
]
DIVISORS = ["49", "given", "surface", "field"]


@BACKENDS
@PRECISIONS
def test_guards_hold(tmp_path, backend, precision):
    functions = "".join(f"fn guard{i}(x, d) = {guard}\n" for i, guard in enumerate(GUARDS))
    calls = ", ".join(
        f"guard{i}({'x' if d in ('surface', 'field') else 'y'}, {d})" for i in range(len(GUARDS)) for d in DIVISORS
    )
    source = f"""param given = 49.0\n{functions}
    proc p(in x: center, in y: center, in surface: column, in field: center, out r: center[{4 * len(GUARDS)}]) {{
        r = [{calls}]
    }}"""
    sizes = TYPES[precision](np.random.default_rng(1).uniform(0.1, 1000, 200))
    x = np.repeat(sizes[:, None], 3, axis=1)
    levels = "column level"
    given = {"x": (levels, x), "y": (levels, 0 * x + 49), "surface": ("column", sizes), "field": (levels, x)}
    got = run_source(tmp_path, source, given, "--precision", precision, backend=backend)["r"]
    assert not [(GUARDS[i // 4], DIVISORS[i % 4]) for i in range(got.shape[1]) if np.any(got[:, i] != 0)]


@BACKENDS
def test_a_product_with_several_uses_has_one_value(tmp_path, backend):
    source = """proc p(in a: center, in b: center, out left: center, out total: column) {
        let most = a * b
        left = most - max(most, 0)
        let flux = fill(below(a) * above(b), 0)
        total = column_max(abs(above(flux) - fill(shift(below(flux), 1), 0)))
    }"""
    a, b = np.random.default_rng(2).uniform(1, 2, (2, 16, 9))
    got = run_source(tmp_path, source, {"a": ("column level", a), "b": ("column level", b)}, backend=backend)
    assert not got["left"].any() and not got["total"].any()


def all_sizes(real, count, seed):
    """Both signs of the special numbers, and of numbers with every exponent."""
    info, random = np.finfo(real), np.random.default_rng(seed)
    special = [0, np.inf, np.nan, 1, 3, info.max, info.tiny, info.smallest_subnormal, 5 * info.smallest_subnormal]
    spread = np.ldexp(random.uniform(1, 2, count), random.integers(info.minexp - info.nmant, info.maxexp - 1, count))
    return np.concatenate([real(special), -real(special), real(spread * random.choice([-1, 1], count))])


def assert_quotients(got, wanted, most_ulp):
    ordinary = np.isfinite(wanted) & (np.abs(wanted) < np.finfo(wanted.dtype).max / 2)
    assert np.all(np.abs(got[ordinary] - wanted[ordinary]) <= most_ulp * np.spacing(np.abs(wanted[ordinary])))
    np.testing.assert_array_equal(np.isnan(got), np.isnan(wanted))
    np.testing.assert_array_equal(np.signbit(got[~np.isnan(got)]), np.signbit(wanted[~np.isnan(got)]))
    assert np.all(np.abs(got[np.isinf(wanted)]) >= np.finfo(wanted.dtype).max / 2)


QUOTIENTS = """proc p(in x: center, in d: center, in e: center, in surface: column,
                      out alone: center, out shared: center[2], out exact: center, out sides: center) {
    alone = x / d
    shared = [x / surface, -x / surface]
    exact = x / e
    sides = sign(exact)
}"""


@BACKENDS
@PRECISIONS
def test_every_divisor_works(tmp_path, backend, precision):
    real = TYPES[precision]
    x, d = np.meshgrid(all_sizes(real, 150, 3), all_sizes(real, 150, 4))
    levels = "column level"
    given = {"x": (levels, x), "d": (levels, d), "e": (levels, d), "surface": ("column", d[:, 0])}
    got = run_source(tmp_path, QUOTIENTS, given, "--precision", precision, backend=backend)
    with np.errstate(all="ignore"):
        wanted = x / d
    assert_quotients(got["alone"], wanted, 2)
    assert_quotients(got["shared"][:, 0], wanted, 2)
    assert_quotients(got["exact"], wanted, 1)
    # The residual of a numerator near the subnormals loses its own bits.
    has_room = (np.abs(x) > np.finfo(real).tiny / np.finfo(real).eps ** 3) & (np.abs(wanted) > np.finfo(real).tiny)
    has_room &= np.abs(wanted) < np.finfo(real).max / 2
    np.testing.assert_array_equal(got["exact"][has_room], wanted[has_room])


@BACKENDS
@PRECISIONS
def test_a_guarded_quotient_is_rounded_correctly_beside_a_power_of_two(tmp_path, backend, precision):
    """These quotients are all but halfway between two numbers."""
    real = TYPES[precision]
    steps = np.arange(12) * np.finfo(real).eps
    near_one = real(np.concatenate([1 - steps / 2, 1 + steps]))
    x, d = np.meshgrid(np.concatenate([near_one, 3 * near_one]), np.concatenate([near_one, -64 * near_one]))
    levels = "column level"
    given = {"x": (levels, x), "d": (levels, d), "e": (levels, d), "surface": ("column", d[:, 0])}
    got = run_source(tmp_path, QUOTIENTS, given, "--precision", precision, backend=backend)
    np.testing.assert_array_equal(got["exact"], x / d)


@BACKENDS
def test_a_parameter_of_any_size_divides(tmp_path, backend):
    sizes = [5e-324, 3e-310, 1.7e308, 0.0, np.inf]
    quotients = ", ".join(f"x / d[{i}], floor(x / e[{i}])" for i in range(len(sizes)))
    listed = ", ".join(map(str, sizes))
    source = (
        f"param d = [{listed}]\nparam e = [{listed}]\nproc p(in x: center, out r: center[10]) {{ r = [{quotients}] }}"
    )
    x = np.array([[0.0, 3e-310, 1e-300, 1.7e308, -1.0, np.inf]])
    got = run_source(tmp_path, source, {"x": ("column level", x)}, backend=backend)["r"]
    with np.errstate(all="ignore"):
        for i, size in enumerate(sizes):
            assert_quotients(got[:, 2 * i], x / size, 2)
            np.testing.assert_array_equal(got[:, 2 * i + 1], np.floor(x / size))
