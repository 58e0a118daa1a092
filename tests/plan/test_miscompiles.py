"""Programs that a step of the planner or an emitter could get wrong, each with its right value."""

import re

import numpy as np
import pytest
from measure import Model
from support import run_fusec, run_source

LAST_SUB_STEP = """proc relax(in substeps: int column, inout q: center, inout s: column) {
    for step in range(substeps) {
        q = 0.9 * q + 0.1 * fill(shift(q, 1), 1)
        let total = column_sum(q)
        if total < 0.4 { break }
        s = (1 + cbrt(1 + log(1 + log(1 + (s + total)^1.7)^1.7)))^0.3
    }
}"""

LOOP_ON_THE_OUTER_COUNTER = """param passes: int = 3
proc smooth(inout q: center) {
    for i in range(passes) {
        var (weight, other) = (0.0, 1.0)
        for j in range(passes) { weight = 0.5 * weight + 0.1 * i; other *= 0.9 }
        q = (1 - weight) * q + weight * fill(shift(q, 1), other)
    }
}"""


@pytest.mark.parametrize("backend", ["cpu", "emu"])
def test_the_last_sub_step_counts_however_long_its_body(tmp_path, backend):
    q = np.array([[1.0, 2.0, 3.0], [0.5, 0.25, 2.0]])
    given = {"substeps": ("column", np.int32([1, 3])), "q": ("column level", q), "s": ("column", [0.5, 1.5])}
    got = run_source(tmp_path, LAST_SUB_STEP, given, backend=backend)
    for column, s in enumerate([0.5, 1.5]):
        own = q[column]
        for _ in range([1, 3][column]):
            own = 0.9 * own + 0.1 * np.append(own[1:], 1)
            s = (1 + np.cbrt(1 + np.log(1 + np.log(1 + (s + own.sum()) ** 1.7) ** 1.7))) ** 0.3
        assert got["s"][column] == pytest.approx(s, rel=1e-13)


@pytest.mark.parametrize("backend", ["cpu", "emu"])
def test_a_loop_on_parameters_may_use_the_counter_of_the_sub_steps(tmp_path, backend):
    q = np.array([1.0, 2.0, 3.0])
    got = run_source(tmp_path, LOOP_ON_THE_OUTER_COUNTER, {"q": ("column level", [q])}, backend=backend)
    for i in range(3):
        q = (1 - 0.175 * i) * q + 0.175 * i * np.append(q[1:], 0.729)
    np.testing.assert_allclose(got["q"][0], q, rtol=1e-14)


@pytest.mark.parametrize("schedule", ["pointwise", "march", "tile", "chunk"])
def test_a_field_that_is_written_never_takes_the_read_only_path(tmp_path, schedule, need_nvcc):
    source = """proc reset(in table: scalar[..], in month: int center, inout q: center, out used: center) {
        used = ifelse(month > 0, table[month], q)
        q = 1
    }"""
    ptx = Model(tmp_path, source, "--schedule", f"schedule={schedule}").ptx()
    assert re.search(r"ld\.global\.f64", ptx) and re.search(r"ld\.global\.nc\.f64", ptx)


def test_a_template_or_a_vector_kernel_has_no_chain_of_const_variables(tmp_path):
    """The time of nvcc or clang would double with each link."""
    source = """proc main(in x: center, out y: center) {
        var a = 0.3 * x
        for i in range(32) { a = a * (1 - a) }
        y = a + fill(shift(a * x, 1), 0)
    }"""
    code = Model(tmp_path, source, "--schedule", "schedule=tile").cu.read_text()
    body = code.split("__global__")[1].split("{", 1)[1].split("\n}")[0]
    assert "template <" in code and "real a_" in code and "const real" not in body
    (tmp_path / "chain.fuse").write_text(source)
    run_fusec(tmp_path / "chain.fuse", "--target=cpu", "-o", tmp_path)
    vectors = (tmp_path / "chain_cpu.c").read_text()
    assert "vreal a_" in vectors and "const vreal" not in vectors


def sweep_of(count, statement):
    return f"""proc main(in x: center, out y: column[{count}]) {{
        sweep up (p = zeros({count})) {{
            let old = p
            {"; ".join(statement.format(i=i, before=i - 1 if i else count - 1) for i in range(count))}
        }}
        y = final(p)
    }}"""


def test_many_independent_carries_are_cut_to_fit_the_registers(tmp_path):
    kernels = Model(tmp_path, sweep_of(256, "p[{i}] = old[{i}] * x + {i}")).kernels.values()
    assert len(kernels) > 1 and max(kernel["registers_estimate"] for kernel in kernels) <= 255


def test_a_budget_that_cannot_be_met_is_reported(tmp_path):
    (tmp_path / "m.fuse").write_text(sweep_of(256, "p[{i}] = old[{i}] * x + old[{before}]"))
    said = run_fusec("m.fuse", "-o", "out", cwd=tmp_path).stderr
    assert re.search(r"m.fuse:1:\d+: warning: .* about \d+ registers, over the budget of 255", said)
