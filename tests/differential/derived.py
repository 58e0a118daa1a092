"""Derives the generated programs: for `fusec check-derivatives`, and as more procs for the back ends."""

import re
from pathlib import Path
from random import Random

import numpy as np
from builds import HERE, Bench, run
from netCDF4 import Dataset
from settings import Setting
from syntax import FREE, WIDE, Block, arguments_of, file_text, proc_text

PARAMS = ("p", "p2", "dt", "ceiling", "weights", "spectrum", "law", "z_face")


def is_chosen(seed: int, name: str, chance: float) -> bool:
    """It depends on the name alone, so that it stays the same while a program shrinks."""
    return Random(f"{seed} {name}").random() < chance


def varied(program: Block, seed: int) -> list[str]:
    own = [x.name for x in arguments_of(program) if x.type == "real" and x.intent != "out" and not x.is_total]
    chance = 0.7 if is_chosen(seed, "fewer", 0.5) else 1
    shared = [name for name in PARAMS if is_chosen(seed, name, 0.5)] * is_chosen(seed, "params", 0.6)
    return [name for name in own if is_chosen(seed, name, chance)] + shared or ["p"]


def has_real_output(program: Block) -> bool:
    return any(x.type == "real" and x.intent != "in" for x in arguments_of(program))


def derivations(name: str, program: Block, seed: int) -> str:
    head = f"({name}, wrt = [{', '.join(varied(program, seed))}]"
    more = ", accumulate = true" * is_chosen(seed, "accumulate", 0.3)
    # With few checkpoints, a loop over a long array is replayed so often that the comparer runs out of time.
    is_long = any(extent in proc_text(name, program) for extent in (FREE, WIDE))
    more += f", checkpoints = {Random(seed).choice((3, 5, 8) if is_long else (1, 2, 2, 3, 5))}"
    return f"proc {name}_tl = tangent{head})\nproc {name}_ad = adjoint{head}{more})\n"


def text_with_derivatives(programs: list[Block], seed: int) -> str:
    procs = (
        proc_text(f"case{i}", each) + (derivations(f"case{i}", each, seed) if has_real_output(each) else "")
        for i, each in enumerate(programs)
    )
    return "\n".join([file_text([]), *procs])


def add_seeds(path: Path, seed: int) -> None:
    """Gives each real a `d_x`. Those perturb a program, and are inputs of its tangent and its adjoint."""
    random = np.random.default_rng(seed)
    with Dataset(path, "a") as file:
        for name, variable in list(file.variables.items()):
            if variable.dtype == float:
                file.createVariable(f"d_{name}", float, variable.dimensions)[...] = random.uniform(
                    -1, 1, variable.shape
                )


def check_derivatives(bench: Bench, work: Path, program: Block, setting: Setting, order: int) -> None:
    """Raises a BuildError with what fusec found. The second order is that of the adjoint, or of the tangent."""
    if not has_real_output(program):
        return
    names = varied(program, setting.seed)
    source, proc = file_text([program]), "case0"
    if order == 2:
        fields = [name for name in names if name not in PARAMS]
        proc += "_tl" if is_chosen(setting.seed, "tangent", 0.3) else "_ad"
        if not fields:
            return
        source += re.sub(r"wrt = \[.*?\]", f"wrt = [{', '.join(fields)}]", derivations("case0", program, setting.seed))
    (work / "model.fuse").write_text(source)
    options = setting.keeping("--no-cse").options
    words = ["check-derivatives", "model.fuse", "--in=in.nc", "--backend=ref", "-I", HERE, "--proc", proc, *options]
    run(work, bench.fusec, *words, *([f"--wrt={','.join(names)}"] if order == 1 else []))
