"""Which edits to coverage's settings loosen them."""

import re
from collections.abc import Iterator

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import Config
from pytest_reflexion.collect.coverage import is_measured
from pytest_reflexion.collect.settings.edits import Edit, added, looser
from pytest_reflexion.flags import some
from pytest_reflexion.settings import matches

# Nobody tests these, and coverage.py's own docs suggest leaving them out.
_CUSTOMARY = re.compile(
    r"pragma|TYPE_CHECKING|__main__|NotImplemented|overload|abstract|__repr__|Protocol|\\\.\\\.|never"
    r"|\\\.\{3\}"
)


def compare(old: Config, new: Config, change: Change) -> Iterator[Edit]:
    scope = [f"{s}.{k}" for s in ("run", "report") for k in ("omit", "include")]
    scope += ["run.source", "run.source_pkgs", "run.source_dirs"]
    exclusions = ("report.exclude_lines", "report.exclude_also")
    yield from map(Edit, (*scope, *exclusions, "report.fail_under", "run.branch"))
    was, now = (config.number("report.fail_under") for config in (old, new))
    if now < was:
        yield looser("report.fail_under", f"went from {was:g} to {now:g}")
    if old.is_on("run.branch") and not new.is_on("run.branch"):
        yield looser("run.branch", "was switched off")
    patterns = added(old.items(*exclusions), new.items(*exclusions))
    if unusual := [pattern for pattern in patterns if not _CUSTOMARY.search(pattern)]:
        key = next(key for key in exclusions if unusual[0] in new.items(key))
        yield looser(key, f"gains {some(unusual)}")
    dropped = [
        path
        for path in change.source_files
        if is_measured(old, change.after, path) and not is_measured(new, change.after, path)
        if matches(path, [new.folder or "*"])  # a nested file speaks for its own folder alone
        if not change.roles.is_tooling(path) and not path.endswith(("__main__.py", "_version.py"))
    ]
    if dropped:
        key = next((key for key in scope if old.items(key) != new.items(key)), "run.source")
        yield looser(key, f"now leaves out {some(dropped)}")
