"""A loop whose results differ in location is copied for each of them."""

import numpy as np
from support import run_source

# Each pass overwrites H with what does not depend on it, so its tangent takes a zero that nothing before has needed.
OVERWRITTEN = """
proc p(in n: int column, inout H: face, inout s: column) {
    for i in range(n) {
        H = 2
        s *= s
    }
}
proc p_tl = tangent(p, wrt = [H])
"""


def test_a_tangent_that_each_pass_sets_to_zero(tmp_path):
    given = {
        "n": ("column", np.array([0, 2], "i4")),
        "s": ("column", np.array([3.0, 3.0])),
        "H": ("column face", np.ones((2, 3))),
        "d_H": ("column face", np.full((2, 3), 5.0)),
    }
    got = run_source(tmp_path, OVERWRITTEN, given, "--proc=p_tl", backend="cpu")
    np.testing.assert_array_equal(got["d_H"], [[5] * 3, [0] * 3])
    np.testing.assert_array_equal(got["s"], [3, 81])
