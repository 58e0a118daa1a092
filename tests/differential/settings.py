"""Everything about a run but its programs: fusec's options, the C compilers, and the seed of the grids and data."""

from dataclasses import dataclass, replace
from random import Random

# Optimising and inlining are most of a build's time, so few builds do either, and those have few programs.
UNINLINED = "-O0 -Dalways_inline=unused"
USERS_EMU = "g++ -O0 -fsanitize-coverage=trace-pc"
QUICK_EMU = "clang++ -O0 -mllvm -tsan-instrument-memintrinsics=0"  # from clang 16 on, those need hooks of their own


@dataclass(frozen=True)
class Toolchain:
    weight: int
    programs: int  # in a batch
    cpu: str
    emu: str = QUICK_EMU


TOOLCHAINS = {
    "quick": Toolchain(45, 120, f"clang {UNINLINED} -march=native"),  # it contracts within an expression
    "portable": Toolchain(12, 120, f"clang {UNINLINED}"),
    "avx2": Toolchain(12, 120, f"clang {UNINLINED} -march=native -mno-avx512f"),
    "gcc": Toolchain(8, 60, f"cc {UNINLINED} -march=native"),  # it is slower, and has threads
    "gcc-avx2": Toolchain(4, 60, f"cc {UNINLINED} -march=native -mno-avx512f"),
    "clang": Toolchain(4, 8, "clang -O2 -march=native"),
    "users": Toolchain(15, 8, "cc -O3 -march=native", USERS_EMU),
}
QUICKEST_TO_START = "portable"  # and so the best for shrinking, which builds few programs at a time

# Each option's chance in a batch. Where it has values, one is drawn.
OPTIONS: dict[str, tuple[float, tuple[object, ...]]] = {
    "--fp=strict": (0.4, ()),
    "--precision=f32": (0.5, ()),
    "--layout=level-fastest": (0.5, ()),
    "--level-order=top-down": (0.35, ()),
    "--geometry=flat": (0.3, ()),
    "--strides": (0.15, ()),
    "--no-fuse": (0.12, ()),
    "--no-cse": (0.1, ()),
    "--no-shared": (0.15, ()),
    "--line-directives": (0.05, ()),
    "--param-limit": (0.2, (64, 80, 96, 112, 128, 160)),
    "--max-registers": (0.25, (24, 32, 40, 64, 80, 128)),
}

# The keys of --schedule, each with the values to force: every schedule, and every threshold low enough for small
# programs to pass it. A batch that forces any takes the schedule, and up to four other keys.
SCHEDULES = ("tile", "tile", "march", "chunk")
SCHEDULE_KEYS: dict[str, tuple[object, ...]] = {
    "lanes": ("columns", "levels", "passes"),
    "columns": (1, 2, 8, 64),
    "threads": (32, 96, 256, 1024),
    "batch": (0, 1, 2, 3, 7),
    "prefetch": ("no", "yes"),
    "relay": ("no", "yes"),
    "staging": ("no", "yes"),
    "recompute": ("no", "yes"),
    "turns": ("no", "yes"),
    "registers": (64, 96),
    "division": ("scaled", "branching"),
    "passes": (1, 2, 8, 32),
    "jam": (1, 2, 4),
    "cpu_passes": ("turns", "rows", "lanes"),
    "cpu_lanes": ("columns", "levels"),
    "cpu_sections": ("no", "yes"),
    "cpu_columns": (16, 48, 256),
    "cpu_narrow": ("no", "yes"),
    "cpu_band": (1, 3, 8),
    "cpu_prefetch": ("no", "yes"),
    "cpu_newton": (0, 1, 255),
}
SCHEDULE_CHANCE = 0.6


def choose_options(random: Random) -> list[str]:
    options = [
        f"{option}={random.choice(values)}" if values else option
        for option, (chance, values) in OPTIONS.items()
        if random.random() < chance
    ]
    if random.random() < SCHEDULE_CHANCE:
        keys = dict.fromkeys(random.choices(list(SCHEDULE_KEYS), k=4))
        pairs = ",".join(f"{key}={random.choice(SCHEDULE_KEYS[key])}" for key in keys)
        options.append(f"--schedule=schedule={random.choice(SCHEDULES)},{pairs},fallback=yes")
    return options


@dataclass(frozen=True)
class Setting:
    """Its text is the words in order, as in `7 quick --fp=strict`."""

    seed: int
    toolchain: str
    options: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join((str(self.seed), self.toolchain, *self.options))

    def keeping(self, *prefixes: str) -> "Setting":
        return replace(self, options=tuple(option for option in self.options if option.startswith(prefixes)))

    def adding(self, *options: str) -> "Setting":
        return replace(self, options=tuple(dict.fromkeys((*self.options, *options))))

    @staticmethod
    def parse(text: str) -> "Setting":
        seed, toolchain, *options = text.split()
        return Setting(int(seed), toolchain, tuple(options))

    @staticmethod
    def choose(seed: int) -> "Setting":
        random = Random(f"setting {seed}")
        toolchain = random.choices(list(TOOLCHAINS), [each.weight for each in TOOLCHAINS.values()])[0]
        return Setting(seed, toolchain, tuple(choose_options(random)))
