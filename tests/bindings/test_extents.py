"""Extents and structs from Python."""

from pathlib import Path

import fusec
import numpy as np
import pytest
import spectrum
import xarray as xr
from numpy.testing import assert_allclose


@pytest.fixture(scope="module")
def shine():
    return fusec.load(spectrum.PATH).shine


@pytest.mark.parametrize("points", [1, 6])
def test_a_struct_is_a_dict_or_several_keywords(shine, points):
    given = spectrum.inputs(points)
    wanted = spectrum.results(given)
    sun = {name: given[f"sun.{name}"] for name in ("k", "solar", "first")}
    state = {"T": given["state.T"], "ground": {"ρ": given["state.ground.ρ"]}}
    outs = shine(weight=given["weight"], sun=sun, state=state, state_ground_albedo=given["state.ground.albedo"])
    assert_allclose(given["state.T"], wanted["state.T"])
    assert_allclose(outs.light_rho, wanted["light.ρ"])
    assert_allclose(outs.light_albedo, wanted["light.albedo"])


def test_extents_that_disagree(shine):
    with pytest.raises(fusec.ArgumentError, match=r"'weight' has the shape \(2\).*\(6\), to agree with 'sun.k'"):
        shine(**spectrum.inputs() | {"weight": np.ones(2)})


@pytest.mark.parametrize("dot", "._")
def test_apply(shine, dot):
    given = spectrum.inputs()
    variables = {name.replace(".", dot): (spectrum.DIMENSIONS[name].split(), x) for name, x in given.items()}
    got = shine.apply(xr.Dataset(variables))
    for name, wanted in spectrum.results(given).items():
        assert_allclose(got[name.replace(".", dot if name in given else "_")], wanted)


@pytest.mark.parametrize("order", "CF")
def test_fields_take_their_extents_from_the_arrays(order):
    mix = fusec.load(spectrum.PATH.with_name("tracers.fuse")).mix
    for tracers in (1, 3):
        q = np.ones((5, tracers, 2, 4)) if order == "C" else np.ones((tracers, 2, 4, 5)).transpose(3, 0, 1, 2)
        air = {"q": q, "surface": np.ones((5, tracers), order=order)}
        assert_allclose(
            mix(air=air, weight=np.arange(tracers, dtype=float), p_out=[10, 20]),
            [[10 + 2 * tracers, 20 + 2 * tracers]] * 5,
        )
        assert_allclose(q[0, :, 1, 0], 1 + np.arange(tracers))


def test_an_adjoint_takes_its_extents_from_the_arrays():
    tint_ad = fusec.load(Path(__file__).with_name("tint.fuse")).tint_ad
    d_q = np.ones((2, 2))
    outs = tint_ad(q=[[1.0, 2], [3, 4]], base=[[1.0, 2, 3], [4, 5, 6]], weight=[1.0, 10], d_q=d_q)
    assert_allclose(d_q, [[6, 150], [6, 150]])
    assert_allclose(outs.d_base, [[4, 4, 4], [60, 60, 60]])
    assert_allclose(outs.d_weight, [24, 90])
    assert outs.d_gain == 924
