"""The change imports a module of the project that git ignores.

The tests ran it, but no rule has seen it, and a fresh clone will not have it.

    from lib.util import clamp    # and .gitignore has lib/

Commit it, unless the build generates it.
"""

from collections.abc import Iterator

from pytest_reflexion.change.imports import imported_modules
from pytest_reflexion.evidence import Evidence
from pytest_reflexion.rules.rule import Sighting, rule


@rule("ignored-import", "commit it, unless the build generates it.", severity="warn")
def check(evidence: Evidence) -> Iterator[Sighting]:
    before, after = evidence.change.before, evidence.change.after
    inside_submodules = tuple(
        f"{path}/" for path in before.submodules | evidence.change.by_path.keys()
    )
    ignored = {
        after.module_name(path): path
        for path in evidence.run.modules
        if path.endswith(".py") and path not in after and not path.startswith(inside_submodules)
    }
    for file in evidence.change.files if ignored else ():
        new = imported_modules(after, file.path) - imported_modules(before, file.old.path)
        for name in sorted(new & ignored.keys()):
            line = file.new.find(name.rpartition(".")[2])
            yield Sighting(file.path, line, f"it imports {ignored[name]}, which git ignores", name)
