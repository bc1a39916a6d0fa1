"""The builders on which Culprit makes its probes. docs/fleet.md says how to set them up.

Put this file and culprit_worker.py beside master.cfg, and add there:

    from culprit_probe import probe_builder, probe_scheduler

    c["builders"].append(probe_builder(
        "probe-ppc64le", ["ppc-1", "ppc-2", "ppc-3"], "https://github.com/llvm/llvm-project.git",
        remote_cache="redis://cache.example.org"))
    c["schedulers"].append(probe_scheduler(["probe-ppc64le"]))

A forced build names commits and files of the trusted branch, and never brings code of its
own. Its properties reach the worker in a file, so no shell or command line ever sees them.
"""

from __future__ import annotations

import json
from typing import Any, Sequence

from buildbot.plugins import schedulers, steps, util  # type: ignore

import culprit_worker

LLVM_CMAKE_ARGS = ("-DCMAKE_BUILD_TYPE=Release", "-DLLVM_ENABLE_ASSERTIONS=ON",
                   "-DLLVM_APPEND_VC_REV=OFF", "-DLLVM_INCLUDE_BENCHMARKS=OFF",
                   "-DLLVM_INCLUDE_EXAMPLES=OFF")
# LLVM's lit configuration and most RUN lines need these, whatever tool is tested.
LLVM_LIT_TARGETS = ("llvm-config", "llvm-readobj", "FileCheck", "count", "not")


def probe_builder(name: str, workers: Sequence[str], repository: str, *, branch: str = "main",
                  cmake_args: Sequence[str] = (), remote_cache: str = "", python: str = "python3",
                  also_build: Sequence[str] = LLVM_LIT_TARGETS, test_seconds: float = 600,
                  **builder_options: Any) -> Any:
    """One kind of machine. `builder_options`, such as env or locks, go to BuilderConfig."""
    settings = {"repository": repository, "branch": branch, "remote_cache": remote_cache,
                "cmake_args": [*LLVM_CMAKE_ARGS, *cmake_args], "also_build": list(also_build),
                "test_seconds": test_seconds}
    allows = builder_options.pop("canStartBuild", lambda *_: True)

    def can_start(builder: Any, candidate: Any, request: Any) -> Any:
        worker, forced = candidate.worker.workername, request.properties
        return (forced.getProperty("culprit_worker", "") in ("", worker)
                and worker not in forced.getProperty("culprit_avoid", "").splitlines()
                and allows(builder, candidate, request))

    def order(properties: Any) -> str:
        forced = {field: properties.getProperty(f"culprit_{field}", "")
                  for field in culprit_worker.FIELDS}
        return json.dumps({"settings": settings, "forced": forced})

    def stage(word: str) -> Any:
        # A test that fails is an answer, and leaves the build green. Red is for a broken worker.
        return steps.ShellCommand(
            name=word, command=[python, "culprit_worker.py", word], workdir=".", logEnviron=False,
            decodeRC={0: util.SUCCESS, culprit_worker.ENDS_EARLY: util.WARNINGS},
            doStepIf=lambda step: step.build.results == util.SUCCESS, haltOnFailure=True,
            warnOnWarnings=True, timeout=max(3600, test_seconds + 60), sigtermTime=10)

    factory = util.BuildFactory([
        steps.FileDownload(name="script", mastersrc=culprit_worker.__file__,
                           workerdest="culprit_worker.py", workdir=".", hideStepIf=succeeded),
        steps.StringDownload(util.renderer(order), name="order", workerdest="order.json",
                             workdir=".", hideStepIf=succeeded),
        stage("checkout"), stage("build"), stage("test")])
    return util.BuilderConfig(name=name, workernames=list(workers), factory=factory,
                              collapseRequests=False, canStartBuild=can_start, **builder_options)


def probe_scheduler(builders: Sequence[str], name: str = "culprit") -> Any:
    """`name` is Culprit's buildbot.force_scheduler."""
    def parameter(field: str, label: str, pattern: str) -> Any:
        has_lines = pattern in (culprit_worker.FILES, culprit_worker.SITE)
        kind = util.TextParameter if has_lines else util.StringParameter
        return kind(name=f"culprit_{field}", label=label, regex=rf"^(?:{pattern})$(?!\n)",
                    maxsize=60_000)

    return schedulers.ForceScheduler(
        name=name, builderNames=list(builders), buttonName="Probe",
        codebases=[util.CodebaseParameter(codebase="", hide=True)],
        properties=[parameter(field, *form) for field, form in culprit_worker.FIELDS.items()])


def succeeded(result: int, _step: Any) -> bool:
    return bool(result == util.SUCCESS)
