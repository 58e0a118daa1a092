"""Programs on long arrays, made of statements in a random order. Each can be written with a constant length, which the
reference evaluator runs as lists of single values, and with a length that comes at run time."""

import random
from typing import Any

import numpy as np

HELPERS = """
param dt = 0.125
fn swap(inout a, inout b) { let old = a; a = b; b = old }
fn move(inout a, from, to, amount) { a[from] -= amount; a[to] += amount }
fn halve(inout a) { for i in range(len(a)) { a[i] *= 0.5 } }
fn smooth(a) = 0.5 * a + 0.25 * (fill(shift(a, 1), a) + fill(shift(a, -1), a))
proc reverse(in a: center[..], out b: center[len(a)]) {
    b = 0
    for i in range(len(a)) { b[i] = a[len(a) - 1 - i] }
}
"""

# They may use the arrays q, p, c (of columns), m (of pairs) and flags, the fields x and y, and the indices at_point,
# at_column and table.
STATEMENTS = [
    "q -= dt * div(upwind(w, q, bottom = value(0), top = value(0)))",
    "q = 0.5 * (q + p); p = p - 0.25 * q",
    "q = smooth(p) + 0.5 * smooth(q)",
    "q = x",
    "(q, p) = (p, q)",
    "swap(q, p)",
    "if x > 0.5 { swap(q, p) }",
    "if x > 0.5 { q = p } else { p *= 0.5 }",
    "if at_column > 3 { halve(q) }",
    "c = 0.5 * c + 0.125 * column_sum(q)",
    "q += 0.25 * c",
    "y += sum(q * p) / len(q)",
    "y += sum(sum(m)) / len(m)",
    "q /= 1 + abs(sum(q)) / len(q)",
    "y += q[at_point] + p[at_column] + c[at_point] + q[1]",
    "y += smooth(q)[at_point]",
    "y += at(q, at_point)[2] + top(p)[at_column]",
    "q[at_point] += x",
    "q[at_column] = p[at_point]; p[3] = q[at_column + 1]",
    "if x < 0.5 { q[2] = y }",
    "c[at_column] += bottom(x)",
    "move(q, at_point, 0, 0.5 * x)",
    "m[at_point, 1] += x; m[at_column] = [y, x]",
    "m = m * 0.5 + x",
    "for i in range(len(m)) { m[i, 0] = m[i, 1] * 0.5 + q[i] }",
    "for i in range(len(q)) { q[i] = smooth(q[i]) + 0.125 * p[i] }",
    "for i in range(len(q)) { if q[i] > 0.5 { q[i] = x } }",
    "for i in range(1, len(q)) { q[i] = 0.5 * (q[i] + q[i - 1]) }",
    "let old = q; for i in range(1, len(q)) { q[i] = old[i - 1] }",
    "let old = q; for i in range(len(q)) { q[i] = 0.5 * q[i]; p[i] = old[len(q) - 1 - i] }",
    "for i in range(len(q) - 1, -1, -2) { p[i] += 0.25 * q[i] }",
    "for i in range(at_column) { q[i] += 0.125 * x }",
    "for i in range(len(q)) { p[i] += 0.125; if c[i] > 0.9 { break } }",
    "for v in q { y = 0.5 * y + 0.25 * v }",
    "for i in range(len(q)) { sweep down (P = c[i]) { P = 0.5 * P + 0.25 * q[i]; q[i] = P }; c[i] = final(P) }",
    "sweep up (P = c) { P = 0.5 * P + 0.25 * p; q = P }; c = final(P)",
    "sweep up (P = c) { y += 0.01 * sum(P); P = 0.5 * P + 0.25 * p }",
    "sweep down (t = 0) { t = 0.5 * t + sum(q) / len(q); y = t }",
    "sweep down (t = 0) { t = 0.5 * t + smooth(p)[int(7 * t)]; y = t }",
    "q = solve_tridiagonal(-0.25, 2 + x, -0.25, q)",
    "for n in range(at_column) { q = smooth(q) }",
    "for n in range(table[0]) { q = 0.5 * (q + p); p = smooth(p) }",
    "for n in range(table[0]) { q += 0.5 * (sum(q) / len(q) - q) }",
    "for n in range(table[0]) { swap(q, p); q[n] += x }",
    "for n in range(at_column) { y = exp(-abs(y)) + sin(x); q = 0.5 * (q + y) }",
    "for n in range(at_point) { q = 0.5 * (q + x) }",
    "var d = zeros(len(q)); for r in range(len(table)) { let rate = 0.25 * q[table[r]] * x; d[table[r]] -= rate; "
    "d[table[r] + r] += rate }; q += d",
    "for n in range(table[0]) { var d: center[len(q)] = 0; "
    "for i in range(len(q)) { d[i + n] += 0.25 * q[i] }; q = d + p }",
    "var d = q; d[at_point] = 0; for i in range(3) { d[i] = d[i + at_column] }; y += sum(d) / len(d)",
    "let e = exp(-q * q); for i in range(len(q)) { for j in range(table[0]) { p[i] += 0.125 * e[i + j] } }",
    "reverse(p, q)",
    "reverse(q + p, q)",
    "flags = q > p",
    "flags[at_point] = x > 0.5; q = ifelse(flags, q, p)",
    "over range(1, 3) { q = smooth(q) + 0.125 }",
    "over range(at_column, levels) { for i in range(len(q)) { sweep up (s = 0) { s = 0.5 * s + p[i]; p[i] = s } } }",
    "over range(levels, levels) { q = q }",
    "m[at_column] = m[at_column]",
    "over range(1, levels) { y += sum(column_max(q)) / len(q) }",
    "q = derivative(sin, y) * q",
]

# Loops whose passes are independent, and so can run side by side.
INDEPENDENT = [
    "q -= dt * div(upwind(w, q, bottom = value(0), top = value(0)))",
    "for i in range(-2, len(q) + 3) { q[i + 1] = 0.5 * q[i + 1] + p[i] * i }",
    "for i in range(len(m)) { m[i, 0] = smooth(m[i, 1]) + q[at_point + i]; flags[i] = p[i] > c[table[1]] }",
    "for i in range(len(q)) { sweep down (P = c[i]) { P = 0.5 * P + q[i]; q[i] = P; y += P }; c[i] = final(P) }",
    "for b in range(3) { for i in range(table[b], table[b + 1]) { m[b, 0] += smooth(q[i]); m[b, 1] -= p[i] } }",
    "for i in range(len(q)) { for n in range(table[0]) { q[i] = smooth(q[i]) + n } }",
    "for i in range(len(q)) { for n in range(at_column + int(3 * c[i])) { p[i] = smooth(p[i]) + x } }",
    "for n in range(at_column) { for i in range(len(q)) { q[i] = smooth(q[i]); y += q[i] } }",
    "var n = 0; for i in range(len(q)) { if smooth(q[i]) > 0.5 { n += i } }; y += n",
    "if at_column > 3 { for i in range(len(q)) { y += at(smooth(q[i]), at_point) } }",
    "var d = zeros(len(q)); for i in range(len(q)) { d[i] = smooth(q[i]) }; y += d[at_point]",
]

# These look much the same, but their passes meet.
DEPENDENT = [
    "for i in range(len(q)) { q[i + 1] = smooth(q[i]) }",
    "for i in range(len(q)) { q[i] = smooth(q[0]) + 1 }",
    "for i in range(len(q)) { q[table[i]] += smooth(p[i]) }",
    "for i in range(len(q)) { q[i] = smooth(q[i]) + sum(q) }",
    "for i in range(len(q)) { q[table[0]] += smooth(p[i]); q[3] *= 0.5 }",
    "for i in range(len(q)) { for j in range(i) { q[i] = smooth(q[i]) } }",
]

ARRAYS = {"q": "center[N]", "p": "center[N]", "c": "column[N]", "m": "center[N, 2]", "flags": "bool center[N]"}
WRITTEN = ARRAYS | {"y": "center"}
SHARED = "in x: center, in w: face, in at_point: int center, in at_column: int column, in table: int scalar[..]"


def draw(seed: int, count: int, length: int) -> list[list[str]]:
    chance = random.Random(seed)
    return [chance.sample(STATEMENTS, length) for _ in range(count)]


def source(programs: list[list[str]], length: int | None) -> str:
    """One proc `main`, in which each program has its own arrays. With no length, it comes at run time."""
    text, own, calls = HELPERS, [], ""
    for number, statements in enumerate(programs):
        arguments = ", ".join(f"inout {name}: {form}" for name, form in WRITTEN.items())
        body = "".join(f"    if true {{ {statement} }}\n" for statement in statements)
        text += (
            f"proc program{number}({SHARED}, {arguments.replace('N', '..', 1).replace('N', 'len(q)')}) {{\n{body}}}\n"
        )
        own += [f"inout {name}{number}: {form}" for name, form in WRITTEN.items()]
        passed = ", ".join(f"{name}{number}" for name in WRITTEN)
        calls += f"    program{number}(x, w, at_point, at_column, table, {passed})\n"
    head = ", ".join(own)
    head = head.replace("N", str(length)) if length else head.replace("N", "..", 1).replace("N", "len(q0)")
    return f"{text}proc main({SHARED}, {head}) {{\n{calls}}}\n"


def inputs(count: int, length: int, columns: int = 11, levels: int = 5) -> dict[str, Any]:
    chance = np.random.default_rng(count)
    given: dict[str, Any] = {
        "z_face": ("column face", np.cumsum(chance.uniform(1, 2, (columns, levels + 1)), axis=1)),
        "x": ("column level", chance.random((columns, levels))),
        "w": ("column face", chance.uniform(-1, 1, (columns, levels + 1))),
        "at_point": ("column level", chance.integers(-2, length + 3, (columns, levels), "i4")),
        "at_column": ("column", chance.integers(-1, 7, columns, "i4")),
        "table": ("entry", np.array([3, 0, length + 5, 2, 2, -1], "i4")),
    }
    for number in range(count):
        for name, dimensions, shape in [
            ("q", "column n level", (length, levels)),
            ("p", "column n level", (length, levels)),
            ("c", "column n", (length,)),
            ("m", "column n two level", (length, 2, levels)),
            ("flags", "column n level", (length, levels)),
            ("y", "column level", (levels,)),
        ]:
            values = chance.random((columns, *shape))
            given[f"{name}{number}"] = (dimensions, values > 0.5 if name == "flags" else values)
    return given
