"""The oldest tools that docs/building.md names, icx, and aarch64 under qemu. `make test-toolchains` runs this."""

import functools
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import simd_builds
import test_builds
from host_tools import HERE, attempt, run, write_files
from support import FUSEC, ROOT, read_netcdf, run_fusec, run_source

PACKAGES = {
    "gcc8": "gcc_impl_linux-64=8.5 gfortran_impl_linux-64=8.5 cmake=3.20 make=4.2",
    "clang9": "clang=9 llvm-openmp=9",
    "clang19": "clang=19 llvm-openmp=19",
    "icx": "dpcpp_linux-64=2024.2",
    "cuda12": "cuda-nvcc=12.0 gxx_linux-64=11",
    "cmake18": "cmake=3.18 bison=3.4",
    "libraries": "bison flex libutf8proc libnetcdf udunits2 pkg-config",
}
STRICTLY = ["-Wall", "-Wextra", "-Werror"]
each_precision = pytest.mark.parametrize("f32", [0, 1])


@functools.cache
def conda(name):
    command = [ROOT / "tools/need-conda", name, *PACKAGES[name].split()]
    return Path(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip())


def compiler(name):
    programs = {"gcc8": "x86_64-conda-linux-gnu-gcc", "icx": "icx"}
    return conda(name) / "bin" / programs.get(name, "clang")


@each_precision
@pytest.mark.parametrize("name", ["gcc8", "clang9"])
def test_the_simd_runtime(tmp_path, name, f32):
    for target in simd_builds.BUILDABLE:
        program = simd_builds.build(tmp_path / target, compiler(name), target, f32, "-O1")
        assert target not in simd_builds.RUNNABLE or simd_builds.digest(program)


def expect_example(folder, example, *options, fusec=FUSEC, env=None):
    model, given = ROOT / "examples" / example / f"{example}.fuse", ROOT / "examples" / example / "input.nc"
    command = ["run", model, "--proc", example, "--in", given, "--out"]
    run_fusec(*command, folder / "ref.nc", "--backend=ref")
    run(fusec, *command, folder / "cpu.nc", *options, cwd=folder, env=env)
    wanted, got = read_netcdf(folder / "ref.nc"), read_netcdf(folder / "cpu.nc")
    for name, values in wanted.items():
        np.testing.assert_allclose(got[name], values, rtol=1e-9, atol=1e-11 * np.abs(values).max())


@pytest.mark.parametrize("layout", ["column-fastest", "level-fastest"])
@pytest.mark.parametrize("name", ["gcc8", "clang9", "icx"])
def test_examples(tmp_path, name, layout):
    flags = [
        *STRICTLY,
        f"-I{conda(name)}/include",
        f"-Wl,-rpath,{conda(name)}/lib",
        "-Wno-unused-command-line-argument",
    ]
    flags += ["-Wno-recommended-option"] if name == "icx" else []  # which prefers -qopenmp to -fopenmp
    environment = {"CC": str(compiler(name)), "FUSE_CFLAGS": " ".join(flags)}
    for example in ["microphysics", "kessler"]:
        expect_example(tmp_path, example, "--layout", layout, env=environment)


def test_clang_keeps_a_select_apart_from_bitwise_operations(tmp_path, monkeypatch):
    """With AVX-512, this clang merges the two that end a cube root into one instruction, and gets it wrong."""
    monkeypatch.setenv("CC", str(compiler("clang19")))
    monkeypatch.setenv("FUSE_CFLAGS", f"-O2 -I{conda('clang19')}/include -Wl,-rpath,{conda('clang19')}/lib")
    x = np.linspace(-9, 9, 48).reshape(16, 3)
    source = "proc p(in x: center, out y: center) { y = cbrt(1 + x) }"
    got = run_source(tmp_path, source, {"x": ("column level", x)}, backend="cpu")["y"]
    np.testing.assert_allclose(got, np.cbrt(1 + x), rtol=1e-15)


def test_gcc8_hosts_through_cmake_and_make(tmp_path):
    tools = conda("gcc8") / "bin"
    environment = {
        "PATH": f"{tools}:{os.environ['PATH']}",
        "CC": str(compiler("gcc8")),
        "FC": str(tools / "x86_64-conda-linux-gnu-gfortran"),
    }
    run("cmake", "--install", FUSEC.parent, "--prefix", tmp_path / "prefix", cwd=tmp_path)
    lists = test_builds.CMAKE_LISTS.format(get_fuse="find_package(Fuse REQUIRED)", targets="cpu", languages="C Fortran")
    rules = test_builds.MAKEFILE.format(rules=tmp_path / "prefix/share/fusec/fuse.mk")
    write_files(tmp_path, test_builds.MODELS | {"CMakeLists.txt": lists, "Makefile": rules})
    run(tools / "cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={tmp_path}/prefix", cwd=tmp_path, env=environment)
    run(tools / "cmake", "--build", "build", cwd=tmp_path, env=environment)
    run(tools / "make", f"FUSEC={FUSEC}", cwd=tmp_path, env=environment)
    assert "Nothing to be done" in run(tools / "make", f"FUSEC={FUSEC}", cwd=tmp_path, env=environment)
    for folder in (tmp_path, tmp_path / "build"):
        assert run("./host", cwd=folder) == "20 11 8 4"
        assert run("./fortran_host", cwd=folder).strip() == "20 0"


ORDERED_SUM = {
    "m.fuse": "proc p(in big: column, inout x: column) { x = (x + big) - big }",
    "host.c": """#include <stdio.h>
        #include "m.h"
        int main(void) {
            double big = 1e30, x = 1;
            const m_params params = m_default_params();
            m_p_cpu(fuse_context_create(0), &(fuse_grid){.columns = 1, .levels = 1}, &params, &(m_p_fields){&big, &x});
            printf("%g", x);
        }""",
    "Makefile": f"FUSE_MODELS = m.fuse\nFUSE_TARGETS = cpu\ninclude {ROOT}/packaging/fuse.mk\nall: $(FUSE_OBJECTS)",
    "CMakeLists.txt": f"""cmake_minimum_required(VERSION 3.20)
        project(host C)
        add_executable(Fuse::fusec IMPORTED)
        set_target_properties(Fuse::fusec PROPERTIES IMPORTED_LOCATION "{FUSEC}")
        include("{ROOT}/packaging/FuseAddLibrary.cmake")
        fuse_add_library(physics m.fuse TARGETS cpu)
        add_executable(host host.c)
        target_link_libraries(host PRIVATE physics)""",
}


def test_icx_keeps_the_order_of_a_sum(tmp_path):
    icx = compiler("icx")
    environment = {"CC": str(icx), "LD_LIBRARY_PATH": str(conda("icx") / "lib")}
    write_files(tmp_path, ORDERED_SUM)
    run("make", f"FUSEC={FUSEC}", cwd=tmp_path, env=environment)
    run(icx, "-fopenmp", "-Iout", "host.c", *tmp_path.glob("out/*.o"), "-o", "by_make", cwd=tmp_path, env=environment)
    run(icx, "-O3", "-Iout", "host.c", *tmp_path.glob("out/*.c"), "-o", "by_hand", cwd=tmp_path, env=environment)
    run("cmake", "-B", "build", cwd=tmp_path, env=environment)
    run("cmake", "--build", "build", cwd=tmp_path, env=environment)
    assert [run(host, cwd=tmp_path, env=environment) for host in ("./by_make", "./by_hand", "build/host")] == ["0"] * 3


def test_fusec_itself_and_the_libraries_that_it_was_built_with(tmp_path):
    """Modules name their libraries in LIBRARY_PATH, and are not loaded when fusec runs."""
    libraries, cmake = conda("libraries"), conda("cmake18") / "bin/cmake"
    environment = {
        "PATH": f"{libraries}/bin:{os.environ['PATH']}",
        "CC": str(compiler("gcc8")),
        "LIBRARY_PATH": str(libraries / "lib"),
        # conda's netCDF needs a newer C library than its gcc 8 has.
        "LDFLAGS": "-Wl,--allow-shlib-undefined",
    }
    settings = ["-DCMAKE_BUILD_TYPE=Debug", "-DFUSE_BUILD_TESTS=OFF"]
    old_bison = f"-DBISON_EXECUTABLE={conda('cmake18')}/bin/bison"
    refused = attempt(cmake, "-S", ROOT, "-B", "refused", *settings, old_bison, cwd=tmp_path, env=environment)
    assert 'at least "3.6"' in " ".join(refused.stdout.split())
    run(cmake, "-S", ROOT, "-B", "build", *settings, cwd=tmp_path, env=environment)
    run(cmake, "--build", "build", "--parallel", "2", cwd=tmp_path, env=environment)
    run(cmake, "--install", "build", "--prefix", tmp_path / "prefix", cwd=tmp_path)
    assert f"{libraries}/lib/libnetcdf" in run("ldd", "prefix/bin/fusec", cwd=tmp_path)
    expect_example(tmp_path, "kessler", fusec=tmp_path / "prefix/bin/fusec")


@pytest.mark.parametrize("options", [[], ["--precision=f32", "--layout=level-fastest", "--param-limit=256"]])
def test_cuda_12_0(tmp_path, options):
    tools = conda("cuda12") / "bin"
    nvcc = [tools / "nvcc", "-ccbin", tools / "x86_64-conda-linux-gnu-g++", "-arch=sm_80", "-Werror=all-warnings"]
    for example in ["advection", "microphysics", "kessler"]:
        run(FUSEC, ROOT / "examples" / example / f"{example}.fuse", "-o", ".", *options, cwd=tmp_path)
    run(*nvcc, "-Xcompiler=-fPIC", "-shared", *tmp_path.glob("*.cu"), "fuse_runtime.c", "-o", "all.so", cwd=tmp_path)
    assert "kessler_kessler_cuda" in run("nm", "all.so", cwd=tmp_path)


@each_precision
def test_aarch64_simd(tmp_path, f32):
    flags = ["-O2", "-static", "-DSAMPLES=1000"]
    program = simd_builds.build(tmp_path / "check", "aarch64-linux-gnu-gcc", "portable", f32, *flags)
    assert simd_builds.digest("qemu-aarch64", program)


def test_aarch64_modes(tmp_path):
    run(FUSEC, HERE / "modes.fuse", "-o", ".", "--target=cpu", "--fp=strict", cwd=tmp_path)
    sources = [HERE / "modes_host.c", "modes_cpu.c", "fuse_runtime.c"]
    run("aarch64-linux-gnu-gcc", "-O1", "-fopenmp", "-static", "-I.", *sources, "-lm", "-o", "host", cwd=tmp_path)
    assert run("qemu-aarch64", "./host", cwd=tmp_path) == "ok\n"


FALLING = {
    "m.fuse": """proc fall(in q: center, in power: column, out flux: center) {
        sweep down (P = 0) {
            P = P / 2 + floor(10 * q) * sqrt(q) + q^power + q^0.875
            flux = P
        }
    }""",
    "host.c": """#include <stdio.h>
        #include "m.h"
        int main(void) {
            m_real q[11 * 7], power[11], flux[11 * 7];
            for (int i = 0; i < 11 * 7; i++)
                q[i] = (m_real)i / 64, power[i % 11] = (m_real)(i % 11) / 4;
            const m_params params = m_default_params();
            m_fall_cpu(fuse_context_create(0), &(fuse_grid){.columns = 11, .levels = 7}, &params,
                       &(m_fall_fields){q, power, flux});
            for (int i = 0; i < 11 * 7; i++)
                printf("%.17g ", flux[i]);
        }""",
}


@pytest.mark.parametrize(
    ("options", "order", "rtol"),
    [(["--fp=strict"], "F", 1e-15), (["--precision=f32", "--layout=level-fastest"], "C", 2e-6)],
)
def test_aarch64_roots_and_powers_are_vectors(tmp_path, options, order, rtol):
    write_files(tmp_path, FALLING)
    run(FUSEC, "m.fuse", "-o", ".", "--target=cpu", *options, cwd=tmp_path)
    run("aarch64-linux-gnu-gcc", *STRICTLY, "-O3", "-c", "m_cpu.c", cwd=tmp_path)
    called = run("aarch64-linux-gnu-nm", "--undefined-only", "m_cpu.o", cwd=tmp_path).split()
    assert not {name + ending for name in ("sqrt", "pow", "floor", "fma") for ending in ("", "f")} & set(called)
    run("aarch64-linux-gnu-gcc", "-static", "host.c", "m_cpu.o", "fuse_runtime.c", "-lm", "-o", "host", cwd=tmp_path)
    got = np.array(run("qemu-aarch64", "./host", cwd=tmp_path).split(), float).reshape(11, 7, order=order)
    q, wanted = np.arange(77).reshape(11, 7, order=order) / 64, np.zeros((11, 8))
    for k in reversed(range(7)):
        x = q[:, k]
        wanted[:, k] = wanted[:, k + 1] / 2 + np.floor(10 * x) * np.sqrt(x) + x ** (np.arange(11) / 4) + x**0.875
    np.testing.assert_allclose(got, wanted[:, :7], rtol=rtol)
