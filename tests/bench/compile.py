"""Compiles sampled files of llc with the probe flags, and as a Release build by GCC would.

usage: compile.py BUILD [FILES]

BUILD is a folder under trees/ in Culprit's state, in which it has built llc with the probe flags.
Both ways go through an empty ccache.
"""

import os
import random
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def commands_in(build: Path) -> dict[str, str]:
    """The command of each C++ object that llc needs."""
    listed = subprocess.run(["ninja", "-C", build, "-t", "commands", "llc"], check=True,
                            capture_output=True, text=True).stdout
    return {found[1]: found[0] for found in re.finditer(r"(?m)^.* -o (\S+\.cpp\.o) -c .*$", listed)}


def compile_all(commands: list[str], build: Path, scratch: Path, **variables: str) -> float:
    """Runs them in the build folder, for its generated headers, and writes nothing there."""
    environment = {**os.environ, "CCACHE_DIR": tempfile.mkdtemp(dir=scratch), **variables}
    start = cpu_seconds()
    for command in commands:
        redirected = re.sub(r" -(o|MF) \S+\.o", rf" -\1 {scratch}/out.o", command)
        subprocess.run(redirected, shell=True, cwd=build, env=environment, check=True,
                       capture_output=True)
    return cpu_seconds() - start


def main() -> None:
    build, count = Path(sys.argv[1]).resolve(), int(sys.argv[2]) if len(sys.argv) > 2 else 50
    probe = commands_in(build)
    chosen = random.Random(1).sample(sorted(probe), count)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        subprocess.run(["cmake", "-S", build.parent / "src/llvm", "-B", scratch / "release", "-G",
                        "Ninja", "-DCMAKE_BUILD_TYPE=Release", "-DLLVM_ENABLE_ASSERTIONS=ON",
                        "-DLLVM_TARGETS_TO_BUILD=host", "-DLLVM_INCLUDE_TESTS=OFF",
                        "-DLLVM_INCLUDE_BENCHMARKS=OFF", "-DCMAKE_CXX_COMPILER=g++",
                        "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache"], check=True, capture_output=True)
        release = commands_in(scratch / "release")
        (scratch / "pch").mkdir()
        with_headers = {"PATH": f"{build.parent / 'probe'}:{os.environ['PATH']}",
                        "CULPRIT_PCH_DIR": str(scratch / "pch"), "CCACHE_PREFIX": "culprit-compile",
                        "CCACHE_PREFIX_CPP": "culprit-preprocess"}
        # A build makes each precompiled header once, when enough files have wanted it. The sample
        # is compiled until a round makes none, and it is charged its share of the earlier rounds.
        rounds: list[float] = []
        made = -1
        while made < (made := len(list(scratch.glob("pch/*.pch")))):
            rounds.append(compile_all([probe[name] for name in chosen], build, scratch,
                                      **with_headers))
        dear = compile_all([release[name].replace(str(scratch / "release"), str(build))
                            for name in chosen], build, scratch)
    cheap = rounds[-1]
    share = (sum(rounds) - cheap * len(rounds)) * count / len(probe)
    print(f"{count} of {len(probe)} files: g++ -O3 {dear:.1f} s of CPU, the probe flags "
          f"{cheap:.1f} s and {share:.1f} s as their share of the precompiled headers: "
          f"1/{dear / (cheap + share):.1f}")


if __name__ == "__main__":
    main()
