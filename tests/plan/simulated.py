"""The procs whose cycles are held to a record, and their runs in gpusim. As a program, it rewrites the record."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).resolve().parent.parent))

import numpy as np
import programs
from measure import EXAMPLE_PROCS, as_file, example_input, random_input
from support import FUSEC, GPUSIM, Variable, write_netcdf

RECORD = Path(__file__).with_name("simulated.json")
LEVELS, F32 = "--layout=level-fastest", "--precision=f32"


@dataclass(frozen=True)
class Case:
    """A proc of the examples, or else the seed of a chain of stencils, on one multiprocessor."""

    proc: str | int
    options: list[str] = field(default_factory=list)
    columns: int = 800
    is_at_floor: bool = True  # it moves each byte through the DRAM once
    has_flat_heights: bool = False

    @property
    def source(self) -> Path | str:
        return EXAMPLE_PROCS[self.proc] if isinstance(self.proc, str) else programs.stencil_chain(self.proc)

    @property
    def words(self) -> list[str]:
        return [f"--proc={self.proc if isinstance(self.proc, str) else 'main'}", *self.options]

    def variables(self) -> Mapping[str, Variable]:
        variables = example_input(self.proc, 32) if isinstance(self.proc, str) else random_input(32, 63, "ax", "w")
        return variables | ({"z_face": ("face", np.arange(64.0))} if self.has_flat_heights else {})


# The heavy procs have fewer columns, to save time, but still several times the bytes of the L2 cache.
CASES = {
    "diffusion": Case("diffusion"),
    "diffusion, levels fastest": Case("diffusion", [LEVELS]),
    "diffusion, f32": Case("diffusion", [F32]),
    "diffusion, few columns": Case("diffusion", columns=100),
    "diffusion, unfused": Case("diffusion", ["--no-fuse"], is_at_floor=False),
    "implicit diffusion": Case("diffusion_implicit"),
    "implicit diffusion, levels fastest": Case("diffusion_implicit", [LEVELS]),
    "advection": Case("advection"),
    "advection, levels fastest": Case("advection", [LEVELS]),
    "van Leer advection": Case("advection_van_leer"),
    "four stencils, flat heights": Case(0, has_flat_heights=True),
    "four stencils, levels fastest, f32": Case(3, [LEVELS, F32]),
    "microphysics": Case("microphysics", columns=128),
    "kelp": Case("kelp", columns=128),
    "kessler": Case("kessler", columns=256),
    "cloud diagnostics": Case("cloud_diagnostics", columns=64, is_at_floor=False),
    "cloudsc": Case("cloudsc", columns=256),
    "cloudsc, levels fastest": Case("cloudsc", [LEVELS], columns=128, is_at_floor=False),
    "cloudsc2, adjoint": Case("cloudsc2_ad", columns=128, is_at_floor=False),
    "convection": Case("convection", columns=256, is_at_floor=False),
    "ocean mixing": Case("ocean_mixing", columns=256, is_at_floor=False),
    "radiation": Case("radiation", columns=16, is_at_floor=False),
}


def nvcc_release() -> str:
    found = re.search(r"release ([\d.]+)", subprocess.check_output(["nvcc", "--version"], text=True))
    assert found
    return found[1]


def simulate(case: Case) -> dict[str, Any]:
    """The report of `gpusim time`, which also checks the values."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = [as_file(folder, case.source), "--in", write_netcdf(folder / "in.nc", case.variables())]
        sizes = ["--multiprocessors=1", f"--columns={case.columns}"]
        command = [sys.executable, GPUSIM, "time", FUSEC, *files, *sizes, "--json", *case.words]
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    report: dict[str, Any] = json.loads(done.stdout)
    return report


def kernel_cycles(report: Mapping[str, Any]) -> list[int]:
    return [kernel["cycles"] for kernel in report["kernels"]]


def rewrite_record() -> None:
    before = json.loads(RECORD.read_text())["cycles"] if RECORD.exists() else {}
    rows = []
    for name, case in CASES.items():
        cycles = kernel_cycles(simulate(case))
        change = f"{sum(cycles) / sum(before[name]) - 1:+.1%}" if name in before else "new"
        print(f"{name:40}{sum(cycles):12,} {change:>8}", flush=True)
        rows.append(f"    {json.dumps(name)}: {cycles}")
    table = ",\n".join(rows)
    RECORD.write_text(f'{{\n  "nvcc": "{nvcc_release()}",\n  "cycles": {{\n{table}\n  }}\n}}\n')


if __name__ == "__main__":
    rewrite_record()
