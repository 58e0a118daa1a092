"""Compiles a file of procs with some options, builds it for a back end, and compares it with the reference."""

import fcntl
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from settings import TOOLCHAINS, Setting

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
EMULATOR = ROOT / "runtime" / "emulator"
FUSEC = Path(os.environ.get("FUSEC", ROOT / "build" / "fusec")).resolve()
GPUSIM = Path(os.environ.get("GPUSIM", ROOT / "benchmarks" / "gpusim" / "gpusim")).resolve()
SIMULATED = (GPUSIM, "exec", "--untimed", "--log", os.devnull, "--")
EMULATED = [*"-std=c++17 -fno-exceptions -ffp-contract=off -fsanitize=thread -x c++".split(), f"-I{EMULATOR}"]

# The model is included, and not linked, to save starting a second compiler.
WRAPPER = """#include "{source}"
#ifdef __cplusplus
extern "C"
#endif
const void *tester_default_params(void)
{{
    static model_params params;
    params = model_default_params();
    return &params;
}}
"""


class BuildError(Exception):
    """A step failed for the whole file. `is_refusal` if fusec reported an error in the source."""

    def __init__(self, done: subprocess.CompletedProcess[str]) -> None:
        errors = [line for line in (done.stderr + done.stdout).splitlines() if "error" in line]
        why = errors[0] if errors else " ".join(done.stderr.split()) or f"exit status {done.returncode}"
        super().__init__(f"{Path(done.args[0]).name}: {why}")
        self.is_refusal = bool(re.search(r"\.fuse:\d+:\d+: error", done.stderr))
        # Nested long loops can outgrow a limit that the manual states, and to refuse them is no failure.
        self.is_at_limit = self.is_refusal and "passes the limit of" in why


def run(folder: Path, *words: object) -> str:
    environment = os.environ | {"OMP_WAIT_POLICY": "passive", "OMP_STACKSIZE": "96M"}
    done = subprocess.run(list(map(str, words)), cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise BuildError(done)
    return done.stdout


class Bench:
    """A compiler under test, and a folder for its builds. The comparer is always that of the usual build.

    The back ends are `cpu`, `emu`, and `sass`, which is nvcc's machine code on the GPU simulator.
    """

    def __init__(self, folder: Path, fusec: Path = FUSEC, is_hurried: bool = False) -> None:
        self.folder, self.fusec, self.is_hurried = folder, fusec, is_hurried
        self.comparer = FUSEC.parent / "tests" / "differential" / "compare"

    def support(self, work: Path, backend: str) -> list[Path]:
        """The objects that all models share. They are built once, from the runtime that the compiler wrote."""
        folder = self.folder / backend
        sources = [HERE / "comparer" / "host.c", work / "out" / "fuse_runtime.c"]
        compiler = {
            "cpu": ("cc", "-fPIC", "-fopenmp"),
            "emu": ("cc", "-fPIC", "-DON_DEVICE", "-I", EMULATOR, *EMULATOR.glob("*.c")),
            "sass": ("nvcc", "-Xcompiler", "-fPIC", "-DON_DEVICE"),
        }[backend]
        with open(self.folder / f"{backend}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                (work / backend).mkdir()
                run(work / backend, *compiler, "-O2", "-I", work / "out", "-c", *sources)
                (work / backend).rename(folder)
        return sorted(folder.glob("*.o"))

    def build(self, work: Path, setting: Setting, backend: str) -> None:
        (work / "wrapper.c").write_text(WRAPPER.format(source="model_cpu.c" if backend == "cpu" else "model.cu"))
        support, toolchain = self.support(work, backend), TOOLCHAINS[setting.toolchain]
        if backend == "sass":
            nvcc = (*SIMULATED, "nvcc", "-O3", "-Xcompiler", "-fPIC,-O0")
            (work / "wrapper.c").rename(work / "wrapper.cu")
            run(work, *nvcc, "-I", "out", "-shared", "wrapper.cu", *support, "-o", "model.so")
            return
        if backend == "cpu":  # clang's OpenMP calls another library than the one that is linked
            compiler = toolchain.cpu.split() + ["-fopenmp"] * toolchain.cpu.startswith("cc")
        else:
            compiler = [*toolchain.emu.split(), *EMULATED]
        run(work, *compiler, "-w", "-pipe", "-fPIC", "-fno-asynchronous-unwind-tables", "-I", "out", "-c", "wrapper.c")
        run(work, "cc", "-shared", "-Wl,-Bsymbolic", "-fopenmp", "wrapper.o", *support, "-lm", "-o", "model.so")

    @contextmanager
    def holding(self, source: str) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(dir=self.folder) as name:
            (Path(name) / "model.fuse").write_text(source)
            shutil.copy(HERE / "prelude.fuse", name)
            yield Path(name)

    def compile(self, work: Path, setting: Setting, backend: str) -> str:
        """Gives the back end's target."""
        target = "cpu" if backend == "cpu" else "cuda"
        run(work, self.fusec, "model.fuse", "-o", "out", f"--target={target}", *setting.options)
        return target

    def verdicts(self, source: str, setting: Setting, backend: str, *comparer_options: str) -> dict[str, str]:
        """What the comparer says, by proc."""
        with self.holding(source) as work:
            target = self.compile(work, setting, backend)
            self.build(work, setting, backend)
            command = (self.comparer, "model.fuse", work / "model.so", target, setting.seed, *setting.options)
            said = run(work, *SIMULATED * (backend == "sass"), *command, *comparer_options)
            return dict(line.split(": ", 1) for line in said.splitlines())

    def changed_bits(self, source: str, setting: Setting, backend: str) -> dict[str, str]:
        """Only the back end itself can say what the last bits of its maths functions are."""
        setting = setting.adding("--fp=strict")
        plain = setting.keeping("--fp", "-D", "--precision", "--geometry", "--no-cse")
        actual, expected = (self.verdicts(source, each, backend, "--digests") for each in (setting, plain))
        return {
            name: f"{verdict}, but {expected.get(name)} with only {' '.join(plain.options)}"
            for name, verdict in actual.items()
            if verdict != expected.get(name) or not verdict.startswith("digest")
        }

    def describe(self, source: str, setting: Setting) -> None:
        """Asks for all that fusec can write about the procs, besides their code."""
        with self.holding(source) as work:
            words = ("model.fuse", "--target=cuda,cpu", *setting.options)
            run(work, self.fusec, *words, "-o", "out", "--fortran", "--julia", "--dump=all")
            for style in ("text", "dot"):
                run(work, self.fusec, "explain", *words, f"--format={style}")

    def failures(self, source: str, setting: Setting, check: str) -> dict[str, str]:
        """For each proc that fails, how."""
        if check == "plan":
            self.describe(source, setting)
            return {}
        if check.endswith("-bits"):
            return self.changed_bits(source, setting, check.removesuffix("-bits"))
        return self.verdicts(source, setting, check, *["--hurry"] * (self.is_hurried and check != "sass"))

    def accepts(self, source: str) -> bool:
        with self.holding(source) as work:
            try:
                run(work, self.fusec, "model.fuse", "--dump=ir")
            except BuildError as error:
                return not error.is_refusal
            return True
