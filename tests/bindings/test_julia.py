"""Builds the libraries for calls.jl, and runs it with conda-forge's Julia."""

import os
import shutil
import subprocess
from pathlib import Path

import probe
import spectrum
from host_tools import edit, run, write_files
from support import FUSEC, ROOT


def test_calls(tmp_path):
    version = os.environ.get("FUSE_JULIA_VERSION", "1.10")
    command = [ROOT / "tools/need-conda", f"julia-{version}", f"julia={version}"]
    julia = Path(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()) / "bin/julia"

    run(FUSEC, probe.PATH, "-o", "columns", "--julia", cwd=tmp_path)
    run(FUSEC, "build", probe.PATH, "-o", "columns/libprobe.so", "--target=cuda,cpu", "--emulate", cwd=tmp_path)
    options = ["--julia", "--layout=level-fastest", "--strides", "--proc=edge"]
    run(FUSEC, "build", probe.PATH, "-o", "levels/libprobe.so", *options, cwd=tmp_path)

    # Two arguments change places, and the library is not built again.
    shutil.copytree(tmp_path / "columns", tmp_path / "stale")
    write_files(tmp_path, {"probe.fuse": probe.PATH.read_text()})
    edit(tmp_path / "probe.fuse", "in ρ: center, in kind: int column", "in kind: int column, in ρ: center")
    run(FUSEC, "probe.fuse", "-o", "stale", "--julia", cwd=tmp_path)

    write_files(tmp_path, {"base.fuse": "param end\nparam stream\nproc φ(inout ɛ: column) { ɛ *= end * stream }"})
    run(FUSEC, "build", "base.fuse", "-o", "odd/libbase.so", "--julia", cwd=tmp_path)

    run(FUSEC, "build", spectrum.PATH, "-o", "structs/libspectrum.so", "--julia", cwd=tmp_path)

    tint = Path(__file__).with_name("tint.fuse")
    run(FUSEC, "build", tint, "-o", "derived/libtint.so", "--julia", "--proc=tint_ad", cwd=tmp_path)

    script = Path(__file__).with_name("calls.jl")
    assert run(julia, "--startup-file=no", "--threads=2", "-O0", script, cwd=tmp_path).endswith("ok\n")
