"""Builders in the shapes that lab.llvm.org has, for a Monorepo."""

import textwrap
from pathlib import Path


def lab(repository: str, second_repository: Path, retirement: Path) -> str:
    """A part of master.cfg. A change is built by the builder that its comments name.

    `llvm-retired` is left out once the file `retirement` exists.
    """
    return textwrap.dedent(f"""
        import os

        def shell(name, command):
            return steps.ShellCommand(name=name, command=command, workdir='build',
                                      logEnviron=False, haltOnFailure=name != 'annotate')

        def checkout(url={repository!r}, folder='llvm-project', **more):
            return steps.Git(repourl=url, branch='main', workdir=folder, logEnviron=False, **more)

        CMAKE = ['cmake', '-G', 'Ninja', '../llvm-project/llvm', '-DCMAKE_BUILD_TYPE=Release']

        def lit(folder):
            return ['python3', '-B', 'bin/llvm-lit', '-v', '../llvm-project/' + folder]

        def unified(folder, *options):
            return [shell('cmake-configure', CMAKE + list(options)),
                    shell('build-unified-tree', ['ninja']),
                    shell('test-build-unified-tree-check-llvm', lit(folder))]

        # An annotated builder's script prints its own commands, and its later steps repeat them.
        configure = ' '.join(CMAKE) + ' -DLLVM_ENABLE_PROJECTS=lld'
        script = (f'echo @@@BUILD_STEP cmake@@@; echo Running: {{configure}}; {{configure}} && '
                  'ninja && echo @@@BUILD_STEP check lld@@@ && ' + ' '.join(lit('lld/test')))
        factories = {{
            'llvm-expensive-checks':
                [checkout(), *unified('llvm/test/CodeGen', '-DLLVM_ENABLE_EXPENSIVE_CHECKS=ON')],
            'lld-annotated': [checkout(), shell('annotate', ['sh', '-c', script]),
                              shell('check lld', lit('lld/test'))],
            # The last checkout sets got_revision.
            'llvm-with-zorg':
                [checkout(), checkout({str(second_repository)!r}, 'zorg', alwaysUseLatest=True),
                 *unified('llvm/test/CodeGen', '-DLLVM_ENABLE_EXPENSIVE_CHECKS=ON')],
            'llvm-racy': [checkout(), *unified('llvm/test/Other')],
            'llvm-incremental': [checkout(), *unified('llvm/test/TableGen')],
            'llvm-retired': [checkout(), *unified('llvm/test/Other')]}}
        if os.path.exists({str(retirement)!r}):
            del factories['llvm-retired']
        c['www']['change_hook_dialects'] = {{'base': True}}
        for name, its_steps in factories.items():
            c['builders'].append(util.BuilderConfig(name=name, workernames=WORKERS,
                                                    factory=util.BuildFactory(its_steps)))
        for name in factories:
            c['schedulers'].append(schedulers.SingleBranchScheduler(
                name=name, builderNames=[name], treeStableTimer=0.1,
                change_filter=util.ChangeFilter(
                    filter_fn=lambda change, name=name: change.comments == name),
                fileIsImportant=lambda change: change.category == 'last'))
        """)
