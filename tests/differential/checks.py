"""Runs one check on a batch of programs, and shrinks what fails."""

import re
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from builds import Bench, BuildError
from derived import add_seeds, check_derivatives, text_with_derivatives
from generator import THEMES, generate
from oracle.interpreter import difference, write_inputs
from settings import QUICKEST_TO_START, Setting
from shorter import difference_from_shorter
from shrink import shrink
from syntax import Block, file_text


@dataclass(frozen=True)
class Check:
    """Unless it is asked for by name, it runs on one batch in `period`. A costly one takes few of their programs."""

    meaning: str
    period: int = 1
    most_programs: int = 1000
    themes: tuple[str, ...] = ()  # that all of its programs have
    without: tuple[str, ...] = ()  # and that none has


# The guards stand where slopes are infinite, or overflow.
CHECKS = {
    "cpu": Check("the SIMD C agrees with the reference evaluator"),
    "emu": Check("so does the CUDA, on the emulator"),
    "sass": Check("so does nvcc's machine code, on the GPU simulator", 7, 12, ("merges",)),
    "cpu-bits": Check("under --fp strict, no option, block size or thread count changes a bit of the C's", 17, 60),
    "emu-bits": Check("nor of the CUDA's", 19, 60),
    "ref": Check("the reference evaluator agrees with the oracle", 11, 20),
    "range": Check("a program in `over range` gives what it gives on a column that short", 13, 20),
    "slopes": Check("`fusec check-derivatives` passes: differences, and the dot product", 3, 30, without=("guards",)),
    "curvature": Check("so it does for a program's adjoint or tangent", 9, 10, without=("guards",)),
    "cpu-derived": Check("the SIMD C of the tangent and the adjoint agrees with the reference evaluator", 6, 20),
    "emu-derived": Check("so does their CUDA", 8, 20),
    "plan": Check("fusec dumps and explains the programs, and writes their modules for Fortran and Julia", 5),
}


HURRIED_RARITY = 5
ORDERS = {"slopes": 1, "curvature": 2}


def checks_of(batch: int, is_hurried: bool) -> list[str]:
    """In a hurry the back ends take turns, and the other checks are rarer."""
    if not is_hurried:
        return [name for name, check in CHECKS.items() if (batch + 1) % check.period == 0]
    samples = checks_of(batch // HURRIED_RARITY, False) if batch % HURRIED_RARITY == 0 else []
    return [("cpu", "emu")[batch % 2], *(name for name in samples if CHECKS[name].period > 1)]


def source_of(programs: list[Block], setting: Setting, check: str) -> str:
    is_derived = check.endswith("-derived") or check in ORDERS
    return text_with_derivatives(programs, setting.seed) if is_derived else file_text(programs)


@dataclass(frozen=True)
class Failure:
    program: Block
    setting: Setting
    check: str
    why: str

    def __str__(self) -> str:
        """A model that shows the failure, in the form of tests/regressions."""
        source = source_of([self.program], self.setting, self.check)
        return f"# run: {self.check.removesuffix('-derived')} {self.setting}\n# {self.why}\n{source}"

    @property
    def kind(self) -> str:
        """The reason without its names and numbers, which failures of one cause mostly share."""
        return re.sub(r"'.*?'|\S*\d\S*|-", "", self.why)


def find_misreadings(bench: Bench, programs: list[Block], setting: Setting, check: str) -> Iterator[Failure]:
    with tempfile.TemporaryDirectory(dir=bench.folder) as work:
        inputs = write_inputs(Path(work) / "in.nc", setting.seed)
        if check == "curvature":
            add_seeds(Path(work) / "in.nc", setting.seed)
        for program in programs:
            try:
                if check in ORDERS:
                    check_derivatives(bench, Path(work), program, setting, ORDERS[check])
                    why = None
                elif check == "ref":
                    why = difference(bench, Path(work), program, inputs, setting)
                else:
                    why = difference_from_shorter(bench, Path(work), program, setting.seed)
            except BuildError as error:
                why = str(error)
            if why:
                yield Failure(program, setting, check, why)


def find_failures(bench: Bench, programs: list[Block], setting: Setting, check: str) -> Iterator[Failure]:
    """In order. Where the whole build fails, its halves are tried."""
    if check in ("ref", "range", *ORDERS):
        yield from find_misreadings(bench, programs, setting, check)
        return
    try:
        found = bench.failures(source_of(programs, setting, check), setting, check.removesuffix("-derived"))
    except BuildError as error:
        if len(programs) > 1:
            yield from find_failures(bench, programs[: len(programs) // 2], setting, check)
            yield from find_failures(bench, programs[len(programs) // 2 :], setting, check)
            return
        found = {} if error.is_at_limit else {"case0": str(error)}
    for name, why in found.items():
        yield Failure(programs[int(re.findall(r"\d+", name)[0])], setting, check, why)


@lru_cache(maxsize=1000)
def program_of(seed: int, emphasis: tuple[tuple[str, bool], ...]) -> Block:
    return generate(seed, dict(emphasis))


def batch_programs(setting: Setting, check: str, count: int, emphasis: Mapping[str, bool]) -> list[Block]:
    unknown = {name: False for name, theme in THEMES.items() if check == "ref" and not theme.is_in_oracle}
    unknown |= dict.fromkeys(CHECKS[check].without, False)
    emphasis = {**dict.fromkeys(CHECKS[check].themes, True), **emphasis, **unknown}
    return [program_of(setting.seed * 1000 + i, tuple(emphasis.items())) for i in range(count)]


def smallest(bench: Bench, failure: Failure) -> Failure:
    """It stays a failure of the same kind."""

    def alike(programs: list[Block], like: Failure) -> list[Failure]:
        return [each for each in find_failures(bench, programs, like.setting, like.check) if each.kind == like.kind]

    def if_it_fails(other: Failure) -> Failure:
        return next(iter(alike([other.program], other)), failure)

    if failure.why.startswith(bench.fusec.name) and failure.check not in ORDERS:
        failure = if_it_fails(replace(failure, check="plan"))
    failure = if_it_fails(replace(failure, setting=replace(failure.setting, toolchain=QUICKEST_TO_START)))
    program = shrink(
        failure.program,
        lambda program: bench.accepts(file_text([program])),
        lambda programs: [each.program for each in alike(programs, failure)],
    )
    failure = if_it_fails(replace(failure, program=program))
    for option in failure.setting.options:
        fewer = tuple(each for each in failure.setting.options if each != option)
        failure = if_it_fails(replace(failure, setting=replace(failure.setting, options=fewer)))
    return failure


def runs_of(source: str) -> list[tuple[str, Setting]]:
    """The checks that a saved failure names."""
    return [(check, Setting.parse(text)) for check, text in re.findall(r"(?m)^# run: (\S+) (.*)", source)]
