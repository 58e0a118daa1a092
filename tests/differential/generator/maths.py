"""Costly functions, on arguments where they are well conditioned. Only costly work gets a branch around it, is cut into
sections on a CPU, or is rewritten by `--fp relaxed`."""

from syntax import Expression, pointwise

from .core import Generator
from .forms import expression, templates, theme
from .scope import Wanted

MATHS = theme("maths", (0, 0, 1, 3))
POWERS = theme("powers", (0, 0, 0, 1, 3))
COSTLY = theme("costly", (0, 0.15, 0.5))  # here, the chance that a value which could be skipped is costly

templates(
    "real",
    1,
    *(f"{name}(bounded({{}}))" for name in "exp expm1 sinh cosh erfc".split()),
    *(f"{name}({{}})" for name in "sin cos atan tanh erf".split()),
    *(f"{name}(positive({{}}))" for name in "log log1p log2 log10 cbrt".split()),
    *(f"{name}(bounded({{}}) + 2.25)" for name in "gamma lgamma".split()),
    *(f"{name}(bounded({{}}) / 2)" for name in "tan asin acos".split()),
    "hypot({}, {})",
    "atan2({}, positive({}))",
    theme=MATHS,
)

EXPONENTS = "0.5 1.5 -1 -2 -0.5 0.25 0.75 -1.25 2.5 2.7 -0.3 p p2 (1/3)".split()
templates("real", 0.8, *(f"(positive({{}}) ^ {exponent})" for exponent in EXPONENTS), theme=POWERS)
templates("real", 0.3, "({} ^ 2)", "(bounded({}) ^ 3)", "(bounded({}) ^ count)", "(abs({}) ^ 0.875)", theme=POWERS)
templates("real", 0.2, "(2 ^ bounded({}))", "(positive({}) ^ bounded({}))", "(10 ^ int(bounded({})))", theme=POWERS)
# Powers of one base, and of products of powers, share logarithms.
templates(
    "real",
    0.4,
    "((positive({0}) ^ 0.3) - (positive({0}) ^ 1.2))",
    "((((positive({0}) ^ 0.4) * dt) / (positive({1}) ^ p)) ^ 0.35)",
    "(((abs({0}) ^ 0.7) * (abs({1}) ^ 1.1)) ^ 0.6)",
    theme=POWERS,
)

# Each takes any positive number to a positive one.
LINKS = (
    *("log(1 + {})", "log1p({})", "cbrt(1 + {})", "sqrt({})", "tanh({})", "atan({})", "hypot({}, 0.75)"),
    *("log(1 + ({} ^ 1.7))", "({} ^ 0.3)", "((1 + {}) ^ p)", "exp(1 / (1 + {}))", "(3 / (0.5 + {}))"),
)


def chained(g: Generator, x: Expression, length: int) -> Expression:
    """Each function waits for the one before, as in a scheme's rates."""
    x = pointwise("positive({})", "real", x)
    for _ in range(length):
        x = pointwise(g.one_of(*LINKS), "real", x)
    return x


@expression("real", 0.4, MATHS)
def chain(g: Generator, wanted: Wanted) -> Expression:
    return chained(g, g.operand(wanted), g.one_of(2, 3, 5))


def perhaps_costly(g: Generator, wanted: Wanted) -> Expression:
    if not g.chance(g.strength(COSTLY)):
        return g.operand(wanted)
    x = g.operand(wanted, "real")
    x = g.weighted(
        (1, lambda: pointwise("mod({}, 1.5)", "real", x)),
        (1, lambda: pointwise("fit({})", "real", x)),
        (4, lambda: chained(g, x, g.one_of(1, 1, 2, 4))),
    )
    return (
        x
        if wanted.type == "real"
        else pointwise({"int": "int(2 * {})", "bool": "({} > 0.8)"}[wanted.type], wanted.type, x)
    )
