"""Below a limit all works. Past it, the refusal names the limit."""

import pytest

from pytest_reflexion.change import limits
from pytest_reflexion.errors import UserError
from pytest_reflexion.replay import scratch
from tests.run.helpers import change_in

MIB = 2**20


def chain(links):
    branches = "".join(f"    elif n == {n}:\n        return {n}\n" for n in range(links))
    return f"def pick(n):\n    if n < 0:\n        return {' + '.join('n' * links)}\n{branches}"


def test_code_that_is_deep_but_within_the_limit_is_judged(project):
    project.begin({"calc/deep.py": chain(950)})
    project.edit("calc/deep.py", "return 949\n", "return 949\n    return TODO  # TODO\n")
    run = project.gate()
    run.assert_blocked("new-lint")
    assert run.warnings == ["todo"]


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        pytest.param(f"X = {' + '.join('1' * 1100)}\n", "over 1,000 levels", id="deep"),
        pytest.param(f"X = '{'x' * 4 * MIB}'\n", "4 MiB or larger", id="large"),
    ],
)
def test_code_past_a_limit_blocks_until_it_is_waived(project, text, limit):
    project.write({"calc/table.py": text.encode()})
    run = project.gate()
    run.assert_blocked("too-large")
    assert limit in run.flag("too-large")["message"]
    project.cli("waive", "--all", "--reason", "It is generated")
    assert project.cli("verify").status == 0


def test_the_largest_data_is_judged_by_its_hash_alone(project):
    project.write({f"data/{n}.csv": b"a,b\n" * (MIB // 2 + n) for n in range(9)})
    project.write({"NOTES.md": "one\n"})
    change = change_in(project)
    assert [file.path for file in change.files if not file.new.text] == ["data/7.csv", "data/8.csv"]
    project.write({"data/8.csv": b"a,c\n" * (MIB // 2 + 8)})
    assert change_in(project).after.hash() != change.after.hash()


def test_a_replay_copies_the_smallest_of_the_ignored_files(project, tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_COPIED", 30_000)
    project.write({".gitignore": "*.bin", **{f"{n}.bin": bytes(5000 * n) for n in range(1, 6)}})
    scratch.build(change_in(project).after, tmp_path / "copy", {})
    assert sorted(file.stem for file in tmp_path.glob("copy/*.bin")) == ["1", "2", "3"]


@pytest.mark.parametrize(
    ("limit", "message"),
    [("MOST_FILES", "3 files, and the limit is 2"), ("MOST_CODE", "MiB of Python, and the limit")],
)
def test_a_change_past_a_limit_names_the_folder(project, monkeypatch, limit, message):
    monkeypatch.setattr(limits, limit, 2)
    project.write({"vendor/a.py": "a = 1", "vendor/b/c.py": "", "calc/d.py": ""})
    with pytest.raises(UserError, match=f"{message}.* Most is in vendor/"):
        change_in(project)


@pytest.mark.parametrize(
    ("command", "size", "message"),
    [
        (("claim", "-"), 2**18 + 1, "over 262,144 characters"),
        (("memory", "search", "-"), 16 * MIB + 1, "over 16,777,216 characters"),
        (("hook", "claude"), 17 * MIB, "larger than 16 MiB"),
    ],
)
def test_input_past_a_limit(project, command, size, message):
    assert message in project.cli(*command, stdin=b"a" * size).output


@pytest.mark.parametrize(
    ("command", "name", "mebibytes"),
    [
        (("memory", "import", "../big"), "../big", 100),
        (("merge", "../big"), "../big", 256),
        (("fix", "--tasks", "../big"), "../big", 4),
        (("waive", "--list"), ".reflexion-team/waivers/big.json", 16),
        (("memory", "list"), ".reflexion-team/fixes/big.json", 1),
    ],
)
def test_a_file_past_a_limit_is_not_read(project, command, name, mebibytes):
    project.write({name: ""})
    with (project.root / name).open("wb") as file:
        file.truncate(mebibytes * MIB + 1)
    assert f" {mebibytes} MiB" in project.cli(*command).output
