"""Arrays in memory must give what lists of single values give, which the reference evaluator computes another way."""

import array_programs
import numpy as np
import pytest
from support import run_fusec, run_source

EACH = [[statement] for statement in array_programs.STATEMENTS]
SHORT, LONG = 7, 33


def compare(folder, chosen, length, *options, backend="ref", is_constant=False):
    given = array_programs.inputs(len(chosen), length)
    wanted = run_source(folder, array_programs.source(chosen, length), given, "--proc=main")
    source = array_programs.source(chosen, length if is_constant else None)
    got = run_source(folder, source, given, "--proc=main", *options, backend=backend)
    for number, statements in enumerate(chosen):
        for name in array_programs.WRITTEN:
            key = f"{name}{number}"
            np.testing.assert_allclose(got[key], wanted[key], rtol=1e-11, atol=1e-11, err_msg=f"{name}: {statements}")


@pytest.mark.parametrize("options", [[], ["--no-cse"]])
def test_each_statement(options, tmp_path):
    compare(tmp_path, EACH, SHORT, *options)


@pytest.mark.parametrize("seed", range(3))
def test_statements_in_a_random_order(seed, tmp_path):
    compare(tmp_path, array_programs.draw(seed, 8, 4), SHORT)


@pytest.mark.parametrize(("backend", "seed"), [("cpu", 10), ("emu", 11)])
def test_back_ends(backend, seed, tmp_path):
    compare(tmp_path, array_programs.draw(seed, 1, 6), SHORT, backend=backend)


def test_a_long_constant_extent(tmp_path):
    compare(tmp_path, array_programs.draw(12, 1, 3), LONG, backend="cpu", is_constant=True)


TRACERS = "proc p(in w: face, inout q: center[N]) { q -= 0.1 * div(upwind(w, q, bottom = value(0), top = value(0))) }"
SOLVER = """proc p(in τ: center[N], in weight: scalar[N], out flux: center) {
    flux = 0
    for g in range(N) { sweep down (I = 0) { I = I * exp(-τ[g]) + 1; flux += weight[g] * I } }
}"""
REACTIONS = """proc p(inout q: center[N], in source: int[..], in product: int[..]) {
    var change = zeros(N)
    for r in range(len(source)) { change[source[r]] -= q[source[r]]; change[product[r]] += q[source[r]] }
    q += 0.1 * change
}"""


@pytest.mark.parametrize("source", [TRACERS, SOLVER, REACTIONS], ids=["tracers", "solver", "reactions"])
def test_the_code_does_not_grow_with_the_length(source, tmp_path):
    def count_lines(length):
        (tmp_path / "p.fuse").write_text(source.replace("N", str(length)), encoding="utf-8")
        run_fusec(tmp_path / "p.fuse", "--target=cuda,cpu", "-o", tmp_path)
        return [len((tmp_path / name).read_text(encoding="utf-8").splitlines()) for name in ("p_cpu.c", "p.cu")]

    assert count_lines(750) == count_lines(75)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("for i in range(len(q)) { q[i] = x; if x > i { break } }", "cannot leave it one by one"),
        ("sweep up (P = top(q)) { P[n] += x; q = P }", "with the sweep inside it"),
        ("q = derivative(sin, q)", "x cannot be an array whose length comes at run time"),
    ],
)
def test_what_needs_a_list_is_refused_by_name(body, words, tmp_path):
    (tmp_path / "p.fuse").write_text(f"proc p(in x: center, in n: int center, inout q: center[..]) {{ {body} }}")
    assert words in run_fusec(tmp_path / "p.fuse", "-o", tmp_path / "out", status=1).stderr


ELEMENT_IN_RANGE = """proc p(in a: center, in cells: int column, inout q: center[N]) {
    for i in range(1, len(q)) { over range(cells) { q[i] = VALUE } }
}"""


@pytest.mark.parametrize("backend", ["ref", "cpu"])
def test_a_short_range_spoils_only_the_elements_that_it_assigns(backend, tmp_path):
    source = ELEMENT_IN_RANGE.replace("N", str(LONG)).replace("VALUE", "bottom(shift(a, 1))")
    given = {
        "a": ("column level", np.tile([1.0, 2, 3], (2, 1))),
        "cells": ("column", np.int32([1, 2])),
        "q": ("column tracer level", np.full((2, LONG, 3), 7.0)),
    }
    wanted = np.full((2, LONG, 3), 7.0)
    wanted[0, 1:, 0], wanted[1, 1:, :2] = np.nan, 2
    np.testing.assert_array_equal(run_source(tmp_path, source, given, backend=backend)["q"], wanted)


def test_an_element_in_a_range_is_one_store(tmp_path):
    (tmp_path / "p.fuse").write_text(ELEMENT_IN_RANGE.replace("N", "..").replace("VALUE", "a * i"))
    assert run_fusec(tmp_path / "p.fuse", "--dump=ir").stdout.count("= loop") == 1
