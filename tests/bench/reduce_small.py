"""Reduces small, real failures: tests of LLVM 19 on which an older release of Debian's crashes.

TESTS is the `llvm/test` folder of LLVM 19.1.7. Each case runs as its first RUN line has it, beside
the llvm-reduce of the release that crashes, which prints IR that this release reads.
"""

import argparse
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from reducing import CORPUS, Case, compare, use_installed_llvm

FIXED_IN = 19
LIT_CONFIGURATION = """import os, lit.formats
config.name, config.suffixes, config.test_format = "reduced", [".ll", ".mir"], lit.formats.ShTest()
config.environment["PATH"] = lit_config.params["tools"] + os.pathsep + os.environ["PATH"]
config.available_features = {{name + "-registered-target" for name in {targets}}}
"""


def tools_of(release: int) -> Path:
    return Path(f"/usr/lib/llvm-{release}/bin")


def expected(command: list[str], file: Path) -> str:
    """What a person's script would look for: the message without its numbers, or else the pass."""
    run = subprocess.run([word.replace("@@", str(file)) for word in command], text=True,
                         capture_output=True)
    if run.returncode >= 0:
        sys.exit(f"{shlex.join(command)} does not crash on {file}")
    if found := re.search(r"\*\*\* Bad machine code.*", run.stderr):
        return "# After \0" + found[0]
    if found := re.search(r"(LLVM ERROR: [A-Za-z ]+:) (?:\w+: (\S+ = [\w:]+)|.*?(G_\w+))",
                          run.stderr):
        return f"{found[1]}\0{found[2] or found[3]}"
    if found := re.search(r"LLVM ERROR: [A-Za-z ]+", run.stderr):
        return found[0]
    in_pass = ["", *re.findall(r"Running pass '(.*?)'", run.stderr)][-1]
    return f"{signal.Signals(-run.returncode).name}:{in_pass}"


def make(test: Path, release: int, work: Path) -> Case:
    folder = work / test.stem
    folder.mkdir(parents=True, exist_ok=True)
    file = Path(shutil.copy(test, folder / f"input{test.suffix}"))
    line = re.findall(r"(?m)^[;#] RUN: ((?:llc|opt) [^|\n]*)", test.read_text())[0]
    tool, *flags = shlex.split(re.sub(r"(< *)?%s|-o[ =]\S+|2>&1", "", line))
    command = [str(tools_of(release) / tool), *flags, "@@", "-o", "/dev/null"]
    peer = [str(tools_of(release) / "llvm-reduce")]
    if test.suffix == ".mir":
        peer += [f"-{flag}={value}"
                 for flag, value in re.findall(r"(mtriple|mcpu|mattr)[= ](\S+)", line)]
    return Case(test.stem, file, command, expected(command, file), tuple(peer))


def check_lit_tests(culprit: str, cases: list[Case], folder: Path) -> None:
    """Runs the output of --lit, unedited, under lit with the old tools and with the new."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    targets = ["x86", "aarch64", "amdgpu", "riscv"]
    (folder / "lit.cfg").write_text(LIT_CONFIGURATION.format(targets=targets))
    right = 0
    for case in cases:
        old = Path(case.command[0])
        test = folder / f"{case.name}{case.input.suffix}"
        subprocess.run([culprit, "reduce", case.input, "-o", test, "--lit", "--good",
                        tools_of(FIXED_IN) / old.name, "--", *case.command], capture_output=True)
        codes = [re.findall(r"(?m)^([A-Z]+): ", subprocess.run(
            ["lit", f"-Dtools={tools}", test], capture_output=True, text=True).stdout)
            for tools in (old.parent, tools_of(FIXED_IN))]
        if codes == [["FAIL"], ["PASS"]] and "CHECK" in test.read_text():
            right += 1
        else:
            print(f"{case.name}: lit says {codes[0]} on the old tools, and {codes[1]} on the new")
    print(f"{right} of {len(cases)} tests have checks, fail on the old tools and pass on the new.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("culprit", type=Path)
    parser.add_argument("tests", type=Path, metavar="TESTS")
    parser.add_argument("cases", nargs="*", help="names of cases (default: all)")
    parser.add_argument("--reuse-peer", action="store_true",
                        help="take llvm-reduce's figures from the last run, while tuning")
    parser.add_argument("--lit", action="store_true", help="check the tests that --lit writes")
    arguments = parser.parse_args()
    use_installed_llvm()
    culprit = arguments.culprit.resolve()
    rows = [line.split("\t") for line in (CORPUS / "small.tsv").read_text().splitlines()[1:]]
    cases = [make(arguments.tests / test, int(release), culprit.parent / "small")
             for test, release in rows if not arguments.cases or Path(test).stem in arguments.cases]
    if arguments.lit:
        check_lit_tests(str(culprit), cases, culprit.parent / "small" / "lit")
        return
    for suffix in (".ll", ".mir"):
        if alike := [case for case in cases if case.input.suffix == suffix]:
            compare(str(culprit), alike, arguments.reuse_peer)


if __name__ == "__main__":
    main()
