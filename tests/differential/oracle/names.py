"""The names that generated programs use, in NumPy: built-in functions, operators, and those of `prelude.fuse`."""

import ctypes
import ctypes.util
import math
import sys
from collections.abc import Callable
from functools import partial, reduce
from itertools import accumulate
from types import SimpleNamespace
from typing import Any

import numpy as np

from .fields import (
    Array,
    Field,
    apply,
    at,
    boundary,
    field,
    fill,
    ifelse,
    levels_of,
    maximum,
    minimum,
    moved,
    on_each_element,
    shift,
    stacked,
    to_int,
)

# A boundary condition: its name, and its argument.
Condition = tuple[str, Any]

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))


def from_c(name: str, arity: int = 1) -> Callable[..., Any]:
    """The evaluator calls the C library, whose last bits NumPy's functions do not always have."""
    return np.vectorize(ctypes.CFUNCTYPE(*[ctypes.c_double] * (1 + arity))((name, LIBM)), [float])


POINTWISE: dict[str, Callable[..., Any]] = {
    **{name: from_c(name) for name in "exp expm1 log log1p log2 log10 cbrt erf erfc lgamma".split()},
    **{name: from_c(name) for name in "sin cos tan asin acos atan sinh cosh tanh".split()},
    **{name: from_c(name, 2) for name in ("pow", "hypot", "atan2")},
    **{name: getattr(np, name) for name in "sqrt floor ceil trunc abs copysign isnan isfinite mod".split()},
    "gamma": from_c("tgamma"),
    "fma": from_c("fma", 3),
    "round": lambda x: np.trunc(x) + np.where(abs(x - np.trunc(x)) >= 0.5, np.sign(x), 0),
    "sign": np.sign,
    "idiv": lambda a, b: a // b if a.dtype == np.int32 else np.where(np.isfinite(a), a // b, a / b),
    "real": lambda x: x * 1.0,
}


def call(name: str, *operands: Any) -> Any:
    return apply(POINTWISE[name], *operands)


def greater(a: Any, b: Any) -> Any:
    return apply(np.greater, a, b)


def clamp(u: Any, low: Any, high: Any) -> Any:
    return minimum(maximum(u, low), high)


def limited(u: Any) -> Any:
    return ifelse(greater(u, 1.5), 1.5, ifelse(greater(-1.5, u), u / 2, u + 0.25))


def fit(u: Any) -> Any:
    x = clamp(u, -2.0, 2.0) / 4
    return reduce(lambda total, power: total * x + field(1.0) / (power + 2), range(16), field(0.5))


def halvings(u: Any) -> Any:
    return reduce(Field.__add__, (to_int(ifelse(greater(0.5, call("abs", u) / 2**i), 0, 1)) for i in range(6)))


def running_maximum(u: Field) -> Any:
    downward = accumulate(reversed(levels_of(u)), lambda most, x: maximum(most - 0.25, x), initial=field(-1))
    return stacked(list(downward)[:0:-1])


def transfer(amount: Any, source: Any, target: Any) -> tuple[Any, ...]:
    taken = minimum(amount, source)
    return source - taken, target + taken


def smooth(source: Any, u: Any) -> tuple[Any, ...]:
    return ((fill(shift(u, -1), source) + fill(shift(u, 1), u)) / 2,)


def relax_all(goal: Any, u: Any) -> tuple[Any, ...]:
    return (u + (goal - u) / 4,)


def length(x: Any, axis: Field | None = None) -> Any:
    return field(len(x.items) if isinstance(x, Array) else x.shape[0 if axis is None else axis.data.item()])


def solve_tridiagonal(lower: Any, diagonal: Any, upper: Any, rhs: Field) -> Any:
    factors = [(field(0.0), field(0.0))]
    for k in range(rhs.width):
        below, (c, d) = lower if k else field(0.0), factors[-1]
        pivot = at(diagonal, k) - below * c
        factors.append((upper / pivot, (at(rhs, k) - below * d) / pivot))
    downward = accumulate(factors[-2:0:-1], lambda above, row: row[1] - row[0] * above, initial=factors[-1][1])
    return stacked(list(downward)[::-1])


def found_level(condition: Field, order: int) -> Any:
    levels = list(enumerate(levels_of(condition)))[::order]
    return reduce(lambda found, level: ifelse(level[1], level[0], found), levels, field(-1))


class Grid:
    """What depends on the heights or on the number of levels."""

    def __init__(self, heights: Field) -> None:
        self.levels = heights.width - 1
        self.z_face = heights
        self.z_center = self.interp(heights)
        self.dz_center = self.above(heights) - self.below(heights)
        interior = self.above(self.z_center) - self.below(self.z_center)
        self.dz_face = boundary(interior, bottom=self.above(self.dz_center), top=self.below(self.dz_center))
        self.k_center, self.k_face = (
            Field(np.arange(n, dtype=np.int32)[None, :]) for n in (self.levels, heights.width)
        )

    def below(self, x: Field) -> Any:
        return moved(x, -1, self.levels + 1) if x.width == self.levels else moved(x, 0, self.levels)

    def above(self, x: Field) -> Any:
        return moved(x, 0, self.levels + 1) if x.width == self.levels else moved(x, 1, self.levels)

    def interp(self, x: Field, bottom: Condition | None = None, top: Condition | None = None) -> Any:
        """The conditions, here and below, are those that the generator writes."""
        interior = (self.below(x) + self.above(x)) / 2
        return boundary(interior, bottom=self.above(x), top=top[1]) if bottom and top else interior

    def grad(self, x: Field, bottom: Condition | None = None, top: Condition | None = None) -> Any:
        dz = self.dz_face if x.width == self.levels else self.dz_center
        interior = (self.above(x) - self.below(x)) / dz
        if not bottom or not top:
            return interior
        if x.width == self.levels:
            return boundary(interior, bottom=(self.above(x) - bottom[1]) * 2 / dz, top=top[1])
        if bottom[0] == "value":
            return self.grad(boundary(x, bottom=bottom[1], top=top[1]))
        return boundary(interior, bottom=shift(interior, 1), top=top[1])

    def upwind(self, w: Field, q: Field, bottom: Condition, top: Condition) -> Any:
        lower, upper = fill(self.below(q), self.above(q)), fill(self.above(q), top[1])
        return w * ifelse(apply(np.greater_equal, w, 0), lower, upper)

    def upwind3(self, w: Field, q: Field, bottom: Condition, top: Condition) -> Any:
        lower, upper, rises = self.below(q), self.above(q), apply(np.greater_equal, w, 0)
        below3 = (shift(lower, -1) * -2 + lower * 10 + upper * 4) / 12
        above3 = (lower * 4 + upper * 10 - shift(upper, 1) * 2) / 12
        return fill(w * ifelse(rises, below3, above3), bottom=w * ifelse(rises, lower, above3), top=w * below3)

    def cumulative_integral(self, x: Field) -> Any:
        return stacked(list(accumulate(levels_of(x * self.dz_center), initial=field(0.0))))

    def integral(self, x: Field) -> Any:
        return levels_of(self.cumulative_integral(x if x.width == self.levels else self.interp(x)))[-1]


def names_on(heights: Field) -> dict[str, Any]:
    grid = Grid(heights)
    params = {"p": 0.5, "p2": -4.0, "dt": 60.0, "ceiling": 0.7, "count": 3, "wet": True, "derived": -1.25}
    limits = {"nan": math.nan, "inf": math.inf, "tiny": sys.float_info.min, "huge": sys.float_info.max}
    functions = (at, boundary, fill, ifelse, shift, clamp, limited, fit, halvings, running_maximum, transfer, smooth)
    names = {
        **{name: partial(call, name) for name in POINTWISE},
        **{name: getattr(grid, name) for name in dir(grid) if not name.startswith("_")},
        **{name: field(value) for name, value in (params | limits | {"true": True, "false": False}).items()},
        **{name: partial(lambda *both: both, name) for name in ("value", "gradient", "divergence")},
        **{name: (name, None) for name in ("extrapolate", "first_order", "third_order")},
        **{function.__name__: function for function in functions},
        "levels": field(grid.levels),
        "div": grid.grad,
        "min": minimum,
        "max": maximum,
        "int": to_int,
        "sum": lambda array: reduce(Field.__add__, array.items),
        "bottom": lambda x: levels_of(x)[0],
        "top": lambda x: levels_of(x)[-1],
        "column_sum": lambda x: reduce(Field.__add__, levels_of(x)),
        "column_min": lambda x: reduce(minimum, levels_of(x)),
        "column_max": lambda x: reduce(maximum, levels_of(x)),
        "first_level": partial(found_level, order=-1),
        "last_level": partial(found_level, order=1),
        "solve_tridiagonal": solve_tridiagonal,
        "bounded": lambda u: clamp(u, -2.0, 2.0),
        "positive": lambda u: call("abs", u) + 0.5,
        "twice": lambda function, u: function(function(u)),
        "ordered": lambda u, v: (ifelse(greater(u, v), v, u), ifelse(greater(u, v), u, v)),
        "weights": Array((field(0.25), field(-1.5), field(2.0))),
        "spectrum": Array(tuple(field(float(each)) for each in (1, -2, 0.5, 3, -0.75, 0.125, 7, -1, 2.5, 4))),
        "law": SimpleNamespace(scale=field(0.5), steps=field(2)),
        "Pair": SimpleNamespace,
        "wide": field(33),
        "len": length,
        "zeros": lambda count: Array((field(0.0),) * count.data.item()),
        "dot": lambda u, v: reduce(Field.__add__, (u * v).items, field(0.0)),
        "relax_all": relax_all,
    }
    lifted = "column_sum column_max top running_maximum solve_tridiagonal grad div upwind".split()
    return names | {name: on_each_element(names[name]) for name in lifted}
