"""Runs generated programs, and shrinks what fails.

A batch is the programs of one build. Its number is the seed of its programs, its options, its grids and its data.
"""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing import Pool
from pathlib import Path

from builds import FUSEC, GPUSIM, Bench, BuildError
from checks import CHECKS, Failure, batch_programs, checks_of, find_failures, runs_of, smallest
from generator import THEMES
from settings import TOOLCHAINS, Setting


@dataclass(frozen=True)
class Batch:
    setting: Setting
    counts: Mapping[str, int]  # of programs, by check


def batches(
    first: int, programs: int, asked: list[str] | None, is_hurried: bool = False, toolchain: str | None = None
) -> Iterator[Batch]:
    number = first
    while programs > 0:
        setting = Setting.choose(number)
        setting = replace(setting, toolchain=toolchain or setting.toolchain)
        size = min(programs, TOOLCHAINS[setting.toolchain].programs)
        checks = asked or checks_of(number, is_hurried)
        counts = {name: min(size, CHECKS[name].most_programs) for name in checks}
        yield Batch(setting, counts)
        number, programs = number + 1, programs - max(counts.values())


def cpu_seconds() -> float:
    return sum(os.times()[:4])


def run_batch(
    bench: Bench, emphasis: Mapping[str, bool], batch: Batch
) -> tuple[Batch, list[Failure], dict[str, float]]:
    """Gives the batch, its failures, and the CPU time of each check."""
    failures, seconds = list[Failure](), {}
    for check, count in batch.counts.items():
        start = cpu_seconds()
        failures += find_failures(bench, batch_programs(batch.setting, check, count, emphasis), batch.setting, check)
        seconds[check] = cpu_seconds() - start
    return batch, failures, seconds


def run_campaign(bench: Bench, given: argparse.Namespace) -> int:
    emphasis = dict.fromkeys(given.theme, True) | dict.fromkeys(given.without, False)
    programs, kinds, seconds = Counter[str](), Counter[tuple[str, str]](), dict.fromkeys(CHECKS, 0.0)
    done = 0
    with Pool(given.jobs) as pool:
        work = batches(given.first, given.programs, given.check, given.hurry, given.toolchain)
        results = pool.imap(partial(run_batch, bench, emphasis), work)
        for batch, failures, spent in results:
            programs.update(batch.counts)
            seconds |= {check: seconds[check] + spent[check] for check in spent}
            for failure in failures:
                kinds[failure.check, failure.kind] += 1
                is_shrunk = kinds[failure.check, failure.kind] <= given.shrink
                print(smallest(bench, failure) if is_shrunk else failure, flush=True)
            done += max(batch.counts.values())
            print(f"batch {batch.setting.seed}: {done} programs, {kinds.total()} failures", file=sys.stderr)
    for check, count in programs.items():
        failed = sum(number for (of, _), number in kinds.items() if of == check)
        print(f"# {check}: {count} programs, {failed} failures, {seconds[check]:.0f} CPU-seconds")
    return kinds.total()


def replay(bench: Bench, path: Path) -> int:
    failures = 0
    for check, setting in runs_of(path.read_text()):
        try:
            found = bench.failures(path.read_text(), setting, check)
        except BuildError as error:
            found = {"the build": str(error)}
        print(f"{check} {setting}:", "".join(f"\n    {name}: {why}" for name, why in found.items()) or "passes")
        failures += len(found)
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.epilog = "checks:\n" + "\n".join(f"  {name:10}{check.meaning}" for name, check in CHECKS.items())
    add = parser.add_argument
    add("--programs", type=int, default=1000, help="how many (1000)")
    add("--first", type=int, default=0, help="the first batch (0)")
    add("--jobs", type=int, default=1, help="how many batches run at once (1)")
    add("--check", choices=CHECKS, action="append", help="only this, on every batch; may be repeated")
    add("--toolchain", choices=TOOLCHAINS, help="build every batch with this; users is gcc -O3, and clang is -O2")
    add("--theme", choices=THEMES, action="append", default=[], help="put it in every program; may be repeated")
    add("--without", choices=THEMES, action="append", default=[], help="leave a theme out; may be repeated")
    add("--hurry", action="store_true", help="one back end for each program, rarer samples, fewer grids for slow procs")
    add("--shrink", type=int, default=2, help="how many failures of each kind to shrink (2)")
    add("--fusec", type=Path, default=FUSEC, help="the compiler to test, such as an older release")
    add("--replay", type=Path, metavar="FILE", help="run the checks that a saved failure names, and nothing else")
    given = parser.parse_args()
    if not given.replay and "sass" in (given.check or CHECKS) and not (GPUSIM.exists() and shutil.which("nvcc")):
        parser.error(f"the sass check needs nvcc, and the simulator {GPUSIM} or $GPUSIM; name the others with --check")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), given.fusec.resolve(), given.hurry)
        return int((replay(bench, given.replay) if given.replay else run_campaign(bench, given)) > 0)


if __name__ == "__main__":
    sys.exit(main())
