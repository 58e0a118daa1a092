"""Emitted code can be checked against its source: by the lines that it quotes, and by its names."""

import functools
import math
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from support import ROOT, run_fusec

EXAMPLES = [path.with_name(f"{path.parent.name}.fuse") for path in sorted(ROOT.glob("examples/*/expected.nc"))]
NUMBER = r"(?<![\w.])(?:\d+\.\d*(?:e[-+]?\d+)?|\d+e[-+]?\d+)"
# Derivatives hold functions and numbers that their source lines do not.
DERIVED = re.compile(r"(Kernel \d+ of \d+ of proc |^fuse_status )\w+_(tl|ad)[ _]")
PLAIN = re.compile(r"Kernel \d+ of \d+ of proc |^fuse_status |_default_params\(void")
# A variable starts from a number at the head of its loop, and not where the source gives it one.
START = re.compile(r" *(//|#|for |FUSE_|[^=]* = (v_\w+\()?[-\d.e+]+\)?;)")

each_target = pytest.mark.parametrize("ending", [".cu", "_cpu.c"])
each_example = pytest.mark.parametrize("source", EXAMPLES, ids=lambda path: path.stem)


@dataclass
class Statement:
    code: str
    quoted: list[tuple[str, int, str]]  # the file, line and text of the last comments, and of the calls above them

    @property
    def source(self):
        return " ".join(text for _, _, text in self.quoted)


@functools.cache
def emitted(source, *options):
    """By the ending of the file's name. `source` is a path, or the text."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if isinstance(source, str):
            (folder / "model.fuse").write_text(source, encoding="utf-8")
            source = folder / "model.fuse"
        run_fusec(source, "-o", folder, "--target=cuda,cpu", *options)
        return {ending: (folder / f"{source.stem}{ending}").read_text() for ending in (".cu", "_cpu.c")}


def statements(code):
    """The assignments of the procs that are not derived, each with what a reader sees quoted above it."""
    chain, quoted, is_in_comment, is_derived = [], [], False, False
    for line in code.splitlines():
        if PLAIN.search(line):
            chain, quoted, is_derived = [], [], bool(DERIVED.search(line))
        if comment := re.fullmatch(r" *// ( *)(\S+\.fuse):(\d+): (.*)", line):
            chain = [*chain[: len(comment[1]) // 4], (comment[2], int(comment[3]), comment[4])]
            quoted = [*quoted, chain[-1]] if is_in_comment else chain
        elif quoted and not is_derived and re.search(r" = |v_store", line) and not START.match(line):
            yield Statement(re.sub(r"/\*.*?\*/|//.*", lambda found: "@" * found[0].startswith("/*"), line), quoted)
        is_in_comment = bool(comment)


def numbers_in(text):
    return [float(number) for number in re.findall(r"(?<![\w.])\d+\.?\d*(?:e[-+]?\d+)?", text)]


@each_target
@each_example
def test_a_quote_is_the_text_at_its_line(source, ending):
    quotes = set(re.findall(r"// +(\S+\.fuse):(\d+): (.*)", emitted(source)[ending]))
    assert quotes
    for name, line, text in quotes:
        places = [path.read_text(encoding="utf-8").splitlines() for path in source.parents[1].glob(f"*/{name}")]
        onward = [" ".join(re.sub("#.*", "", "\n".join(lines[int(line) - 1 :])).split()) for lines in places]
        assert any(rest.startswith(text.removesuffix(" ...")) for rest in onward), (name, line, text)


@each_target
@each_example
def test_a_statement_calls_only_the_functions_of_its_quoted_lines(source, ending):
    """A power becomes a root or a logarithm, and a logarithm may be found from those of its factors."""
    written = {"exp": "exp", "tanh": "tanh", "sqrt": r"sqrt|\^", "log": r"log|\^", "pow": r"\^", "tgamma": "gamma"}
    for statement in statements(emitted(source)[ending]):
        for function in re.findall(rf"\b(?:fuse_fast_|v_)?({'|'.join(written)})(?:_from_log|_in)*\(", statement.code):
            assert re.search(written[function], statement.source), statement


@each_target
@each_example
def test_a_number_is_in_the_quoted_lines_or_has_its_name(source, ending):
    """A folded number is followed by its expression. Small fractions come from the library, and from derivatives."""
    for statement in statements(emitted(source)[ending]):
        written = numbers_in(statement.source)
        for number in map(float, re.findall(rf"{NUMBER}(?![\d.e+-]| @)", statement.code)):
            is_written = any(math.isclose(number, x) or math.isclose(number * x, 1) for x in written)
            assert is_written or number in (0, 0.5, 1, 2), (number, statement)


@each_target
@each_example
def test_no_value_has_a_numbered_name_of_the_compilers(source, ending):
    assert not re.search(r"\b(t|v|tmp|value)_?\d\d+\b", re.sub("//.*", "", emitted(source)[ending]))


# Each number is 100 more than that of its line.
LINES = """fn inner(x) {
    if x > 102.5 { return x * 102.5 }
    if x > 103.5 {
        return x * 104.5
    }
    return exp(x * 106.5)
}
fn outer(x, y) = inner(x + 108.5) * y
proc main(in a: center, in n: column, inout b: center, out c: center) {
    var s = outer(a, b * 110.5)
    if a > 111.5 {
        s += a * 112.5
    } else if b > 113.5 {
        s -= b * 114.5
    } else {
        s = outer(b, 116.5 * a)
    }
    for i in range(int(n * 118.5)) {
        s = s * 119.5 + log(s)
        if s > 120.5 { break }
    }
    sweep up (carried = 0) {
        carried = carried * 123.5 + s
        c = carried + 124.5
    }
    b = c * 126.5 + bottom(s) * 126.5
}
"""


@each_target
@pytest.mark.parametrize("options", [[], ["--fp=strict"], ["--no-fuse"], ["--schedule=schedule=tile"]], ids=str)
def test_every_line_that_a_statement_comes_from_is_quoted(options, ending):
    seen = set()
    for statement in statements(emitted(LINES, *options)[ending]):
        lines = {int(number) for number in re.findall(r"\b1(\d\d)\.5\b", statement.code)}
        assert lines <= {line for _, line, _ in statement.quoted}, statement
        seen |= lines
    assert seen == {int(number) for number in re.findall(r"1(\d\d)\.5", LINES)}


def test_the_calls_down_to_a_line_are_quoted():
    found = [statement for statement in statements(emitted(LINES)[".cu"]) if "106.5" in statement.code]
    assert sorted([line for _, line, _ in statement.quoted] for statement in found) == [[10, 8, 6], [16, 8, 6]]


CONSTANTS = """struct Curve { a, b }
const rate = 0.001
const onset = 0.001
const g = 9.81
const water = Curve(17.5, 32.2)
const weights = [0.25, 0.75]
const rounds = 100
param p = 1
fn curve(x, c: Curve) = c.a * x + c.b
proc main(in a: center, inout b: center, out y: center, out s: column) { BODY; b += 1 }
"""


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = rate * (a - onset) + 0.001", "rate * (a - onset) + 0.001"),
        ("y = a / g", "a * (1 / g)"),
        ("y = curve(a, water)", "water_a * a + water_b"),
        ("y = a * weights[1]", "a * weights_1"),
        ("y = a * (2 * g / π)", "a * 6.245239966925974 /* (2 * g / π) */"),
        ("y = ifelse(a > eps, g, a)", "a > eps ? g : a"),
        ("y = boundary(a, bottom = g)", "? g : a"),
        ("y = g", "] = g;"),
        ("y = a * (p * g)", "params->p * g"),
        ("const half = 0.5; y = a * half", "a * half"),
        ("y = a; for i in range(rounds) { y = y * a + i; if y > 1 { break } }", "i < rounds;"),
    ],
)
def test_a_const_keeps_its_name(body, expected):
    files = emitted(CONSTANTS.replace("BODY", f"s = 0; {body}"))
    code = re.sub("//.*", "", files[".cu"])
    assert expected in re.sub(r"fuse_mul\((\w+), (\w+)\)", r"\1 * \2", code)
    declared = [set(re.findall(r"const(?:expr)? \w+ (\w+ = [\d.e-]+);", text)) for text in files.values()]
    assert declared[0] == declared[1]


@each_target
def test_the_values_of_each_call_have_their_own_names(ending):
    code = re.sub("//.*", "", emitted(ROOT / "examples/microphysics/microphysics.fuse")[ending])
    for name in ("drops_swept", "flakes_swept", "t_for_new_rain", "t_for_new_snow", "accretion_for_ice_on_snow"):
        assert re.search(rf"\b{name}\b", code), name
    assert not re.search(r"\b(swept|t|accretion|ramp)(_\d+)?\b", code)


@each_example
def test_a_value_is_declared_just_before_the_section_that_computes_it(source):
    code = emitted(source)["_cpu.c"]
    for section in re.finditer(
        r"(?m)((?:^ *\w+ \*const \w+ = fuse_kept.*\n)*)( *)FUSE_SECTION \{\n((?s:.*?))^\2\}", code
    ):
        for name in re.findall(r"\*const (\w+)", section[1]):
            assert re.search(rf"\b{name}\[vec\](\.count)? = ", section[3]), name
    assert ("FUSE_SECTION" in code) == ("fuse_kept_v" in code)
