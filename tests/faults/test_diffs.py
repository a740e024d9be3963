"""Our diffs and patches, held against git's."""

from collections import Counter

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from pytest_reflexion.change.diff import changed_files
from pytest_reflexion.repair import patches
from tests.run.helpers import change_in

quick = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=HealthCheck,
)
LINES = st.sampled_from(["a = 1\n", "b = 2\r\n", "\n", "-- x\n", "++ y\n", "größe\n", "\f\n", "z"])
TEXTS = st.lists(LINES, min_size=1, max_size=8).map(lambda lines: "".join(lines).encode())
FILES = st.dictionaries(st.sampled_from(["a.py", "b c.py", "表/d.txt"]), TEXTS, min_size=1)


def test_git_applies_our_patch_and_our_diff_accounts_for_every_line(project):
    clean = change_in(project).after

    @quick
    @given(FILES, FILES)
    def check(old, new):
        before = patches.applied(clean, old)
        after = patches.applied(before, new)
        files = changed_files(before, after)
        assert {file.path for file in files} == {p for p in new if old.get(p) != new[p]}
        for file in files:
            added = Counter(file.new.lines[n - 1] for n in file.added_lines)
            removed = Counter(file.old.lines[n - 1] for n in file.removed_lines)
            assert Counter(file.old.lines) - removed + added == Counter(file.new.lines)

        project.git("clean", "-qfd")
        project.write(old)
        applied = project.run("git", "apply", "--allow-empty", stdin=patches.unified(before, new))
        assert applied.status == 0, applied.output
        assert {path: (project.root / path).read_bytes() for path in new} == new

    check()
