"""Runs engines/enzyme.cpp with the Enzyme inside the package enzyme-ad.

Usage: enzyme.py WORKLOAD_HEADER [ARGUMENT]

The package has no compiler of its own to call. It compiles C++ only as a
kernel of JAX, so the kernel here runs the benchmark's `main`.
"""

import ctypes
import os
import shlex
import subprocess
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent

# The argument comes through the environment, so that it is never read as code.
KERNEL = """
#define main run_benchmark
#include "engines/enzyme.cpp"
#include <cstdlib>
template <class Output, class Input>
void f(Output& status, const Input&) {
  char* arguments[] = {nullptr, std::getenv("EBB_ARGUMENT")};
  status[0] = run_benchmark(2, arguments);
  std::fflush(stdout);
}
"""


def compiler_options(header: str) -> tuple[str, ...]:
    """Returns what Clang's driver would pass on for this processor and system."""
    driver = ["clang++-22", "-###", "-march=native", "-c", "-xc++", os.devnull]
    printed = subprocess.run(driver, capture_output=True, text=True, check=True).stderr
    words = shlex.split(printed.splitlines()[-1])
    options = ["-O3", "-fexceptions", "-fcxx-exceptions", "-vectorize-loops", "-vectorize-slp"]
    for option, value in zip(words, words[1:], strict=False):
        if option in ("-target-cpu", "-internal-isystem", "-internal-externc-isystem"):
            options += [option, value]
    for folder in (BENCHMARKS, BENCHMARKS / "workloads", "/usr/include/eigen3"):
        options += ["-I", str(folder)]
    return (*options, "-fgnuc-version=4.2.1", "-ffp-contract=on", f'-DEBB_WORKLOAD="{header}"')


def main(header: str, argument: str = "") -> int:
    # The kernel finds the C++ library only among the global symbols.
    ctypes.CDLL("libstdc++.so.6", mode=ctypes.RTLD_GLOBAL)
    import jax
    from enzyme_ad.jax import cpp_call

    os.environ["EBB_ARGUMENT"] = argument
    shape = jax.core.ShapedArray([1], jax.numpy.float32)
    options = compiler_options(header)
    run = jax.jit(lambda zero: cpp_call(zero, out_shapes=[shape], source=KERNEL, argv=options))
    return int(run(jax.numpy.zeros(1))[0][0])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
