"""The shape of the source tree, as docs/architecture.md describes it."""

import graphlib
import re
from pathlib import Path

import pytest
from support import ROOT, run_fusec

# A room may include only those before it.
ROOMS = """
    runtime runtime/core runtime/cpu runtime/cuda runtime/emulator runtime/driver
    src/base src/ir src/eval src/arrays src/derive src/opt
    src/front/syntax src/front/names src/front/elaborate src/front
    src/plan src/plan/passes src/plan/body src/plan/kernel src/plan/choose src/plan/partition
    src/emit/host src/emit/print src/emit/cuda src/emit/cpu src/emit/report src/emit
    src src/cli
""".split()
# A room's header has the room's name, except for these.
OTHER_HEADERS = {
    "src/compile.h",
    "runtime/fuse_runtime.h",
    "runtime/core/launch.h",  # all that the compiler itself needs of the runtime
    "runtime/core/sums.h",  # and what the evaluator does
    "runtime/driver/fuse_driver.h",
}
SOURCES = sorted(
    path
    for folder in ("src", "runtime", "grammar")
    for path in (ROOT / folder).rglob("*")
    if path.suffix in (".c", ".h", ".cuh", ".y", ".l") and path != ROOT / "runtime/fuse_runtime.c"
)


def room_of(path: Path) -> str:
    folder = path.parent.relative_to(ROOT).as_posix()
    return "src/front/syntax" if folder == "grammar" else "src/cli" if folder.startswith("src/cli") else folder


def included_by(path: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+?)"', path.read_text(encoding="utf-8"), re.MULTILINE)
    places = [folder / name for name in names for folder in (path.parent, ROOT / "src", ROOT / "runtime")]
    return [place.resolve() for place in places if place.exists()]


INCLUDES = [(path, header) for path in SOURCES for header in included_by(path)]
CROSSINGS = [(path, header) for path, header in INCLUDES if room_of(path) != room_of(header)]


def shown(pairs):
    return [f"{path.relative_to(ROOT)} includes {header.relative_to(ROOT)}" for path, header in pairs]


def test_a_room_includes_only_those_below_it():
    assert len(CROSSINGS) > 50
    assert not shown(pair for pair in CROSSINGS if ROOMS.index(room_of(pair[0])) < ROOMS.index(room_of(pair[1])))


def test_neighbours_include_only_a_rooms_own_header():
    def is_public(header):
        return header.stem == header.parent.name or header.relative_to(ROOT).as_posix() in OTHER_HEADERS

    assert not shown(pair for pair in CROSSINGS if not is_public(pair[1]))


def test_no_circle_of_includes():
    """A source file and its header count as one."""
    sorter = graphlib.TopologicalSorter()
    for path, header in INCLUDES:
        if path.with_suffix("") != header.with_suffix(""):
            sorter.add(path.with_suffix("").relative_to(ROOT), header.with_suffix("").relative_to(ROOT))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        pytest.fail("a circle: " + " is included by ".join(map(str, error.args[1])))


def test_nothing_compares_operations_by_their_order():
    order = re.compile(r"[<>]=? (IR|NODE|STEP)_(?!OP_COUNT|CENTER|FACE|COLUMN|SCALAR|REAL|HEIGHTS)[A-Z]")
    assert not [path.name for path in SOURCES if order.search(path.read_text(encoding="utf-8"))]


def test_a_compile_leaves_four_files_of_the_runtime(tmp_path):
    run_fusec(ROOT / "examples/diffusion/diffusion.fuse", "-o", tmp_path, "--target", "cuda,cpu")
    left = {path.name for path in tmp_path.iterdir() if not path.name.startswith("diffusion")}
    assert left == {"fuse_runtime.h", "fuse_runtime.c", "fuse_cpu.h", "fuse_device.cuh"}


def test_no_variable_can_hide_a_function_of_the_table():
    table = (ROOT / "src/ir/operations.def").read_text(encoding="utf-8")
    functions = set(re.findall(r'(?m)^MATHS\(\w+, +"\w+", +(\w+)', table))
    assert len(functions) > 20
    assert functions <= set(re.findall(r"\w+", (ROOT / "src/base/spelling_c.c").read_text(encoding="utf-8")))
