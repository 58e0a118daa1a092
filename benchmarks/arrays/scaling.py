"""Prints how the code, its build, a component's time and the DRAM traffic grow with the length of an array."""

import argparse
import json
import math
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import netCDF4
import numpy as np

HERE = Path(__file__).resolve().parent
FUSEC = Path(os.environ.get("FUSEC", HERE.parents[1] / "build" / "fusec")).resolve()
GPUSIM = HERE.parent / "gpusim" / "gpusim"
LAYOUTS = ("column-fastest", "level-fastest")
LEVELS = 63
CPU_BYTES = 200e6  # of fields, at every length, so that none fits a cache
ROUNDS = 3  # in which the lengths take turns, so that a busy spell does not fall on one of them
FIELDS = {
    "tracers": {"z_face": "column face", "w": "column face", "q": "column n level"},
    "two_stream": dict.fromkeys(("τ", "ω", "asymmetry"), "column n level") | {"mu0": "column", "albedo": "column"},
    "chemistry": {"q": "column n level", "rate": "n"},
}


def output_of(*command: object) -> str:
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"error: {' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def cpu_seconds_of(*command: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output_of(*command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def write_input(path: Path, proc: str, length: int) -> None:
    sizes = {"column": 4, "n": length, "level": LEVELS, "face": LEVELS + 1}
    chance = np.random.default_rng(1)
    with netCDF4.Dataset(path, "w") as file:
        for name, size in sizes.items():
            file.createDimension(name, size)
        for name, dimensions in FIELDS[proc].items():
            values = chance.uniform(0.1, 0.9, [sizes[each] for each in dimensions.split()])
            file.createVariable(name, "f8", dimensions.split())[...] = values.cumsum(-1) if name == "z_face" else values
        for name in ("source", "product") if proc == "chemistry" else ():
            file.createVariable(name, "i4", ["n"])[...] = chance.permutation(length)


def measure_code(folder: Path, model: list[object]) -> dict[str, float]:
    seconds = cpu_seconds_of(FUSEC, *model, "-o", folder, "--target=cuda,cpu")
    (c,), (cuda,) = folder.glob("*_cpu.c"), folder.glob("*.cu")
    built = ["-c", "-o", folder / "model.o"]
    return {
        "C bytes": c.stat().st_size,
        "CUDA bytes": cuda.stat().st_size,
        "fusec and cc, s": seconds + cpu_seconds_of("cc", "-O3", "-march=native", "-fopenmp", c, *built),
        "fusec and nvcc, s": seconds + cpu_seconds_of("nvcc", "-O3", "-arch=sm_80", cuda, *built),
    }


def time_component(run: list[object], proc: str, length: int) -> float:
    arrays = sum(" n " in dimensions for dimensions in FIELDS[proc].values())
    columns = 16 * round(CPU_BYTES / (8 * arrays * length * LEVELS) / 16)
    report = json.loads(
        output_of(FUSEC, "bench", *run, "--threads=1", "--block=16", f"--columns={columns}", "--seconds=0.3", "--json")
    )
    return float(1e9 * report["seconds_best"] / (columns * LEVELS * length))


def measure_gpu(run: list[object], length: int, columns: int) -> dict[str, float]:
    sizes = ["--multiprocessors=1", f"--columns={columns}"]
    report: dict[str, Any] = json.loads(output_of(sys.executable, GPUSIM, "time", FUSEC, *run, *sizes, "--json"))
    total = report["total"]
    return {
        "simulated cycles a component": total["cycles"] / (columns * LEVELS * length),
        "simulated DRAM / floor": (total["dram_read"] + total["dram_written"]) / report["floor_bytes"],
        "simulated share of bandwidth": report["bandwidth_share"],
    }


def measure(given: argparse.Namespace, proc: str, layout: str, folder: Path) -> list[dict[str, float]]:
    """The best figures for each length."""
    columns: list[dict[str, float]] = [{} for _ in given.lengths]
    for turn in range(ROUNDS):
        for best, length in zip(columns, given.lengths, strict=True):
            model: list[object] = [HERE / f"{proc}.fuse", f"-Dn={length}", f"--layout={layout}"]
            write_input(folder / "in.nc", proc, length)
            run = [*model, "--in", folder / "in.nc"]
            figures = measure_code(folder, model) if "code" in given.only else {}
            figures |= {"CPU, ns a component": time_component(run, proc, length)} if "cpu" in given.only else {}
            figures |= measure_gpu(run, length, given.gpu_columns) if "gpu" in given.only and turn == 0 else {}
            best.update({name: min(figure, best.get(name, math.inf)) for name, figure in figures.items()})
    return columns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lengths", type=int, nargs="+", default=[75, 750])
    parser.add_argument("--procs", nargs="+", choices=FIELDS, default=list(FIELDS))
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=LAYOUTS)
    parser.add_argument("--only", nargs="+", choices=["code", "cpu", "gpu"], default=["code", "cpu", "gpu"])
    parser.add_argument("--gpu-columns", type=int, default=64, help="on one multiprocessor of an A100's 108")
    given = parser.parse_args()
    print(f"| Proc | Layout | Figure | {' | '.join(map(str, given.lengths))} | Last over first |")
    print("| --- " * (4 + len(given.lengths)) + "|")
    for proc in given.procs:
        for layout in given.layouts:
            with tempfile.TemporaryDirectory() as folder:
                columns = measure(given, proc, layout, Path(folder))
            for figure in columns[0]:
                row = [each[figure] for each in columns]
                cells = " | ".join(f"{x:,.0f}" if x >= 100 else f"{x:.2f}" for x in row)
                print(f"| {proc} | {layout} | {figure} | {cells} | {row[-1] / row[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
