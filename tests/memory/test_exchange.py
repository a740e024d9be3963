"""Import and export of SuperClaude's files."""

import json

import pytest

from tests.memory.bench import GOOD, OFFSET, failure

SHORT = {
    "error": "ModuleNotFoundError: No module named 'yaml'",
    "solution": "Install PyYAML, s'il vous plaît",
    "date": "2025-10-01",
}
LONG = {
    "test_name": "test_offset",
    "test_file": "tests/test_core.py",
    "error_type": "AssertionError",
    "error_message": "assert 30 == 20",
    "traceback": "line one\nline two\u2028",
    "timestamp": "2025-10-02T09:30:00.123456",
    "solution": "Count pages from 1",
    "root_cause": "Off by one",
    "prevention": "Name the origin",
    "why_missed": "No test",
    "lesson": "Test the first page",
    "their_own": {"kept": [1, None]},
}
MISTAKE = {
    "ts": "2025-10-03T10:00:00+09:00",
    "task": "implement login",
    "mistake": "signing algorithm is not allowed",
    "evidence": "log line 4",
    "rule": "Check the settings first",
    "fix": "List it in ALGORITHMS",
    "tests": ["test_login"],
    "status": "adopted",
}


def read(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_round_trip_loses_nothing(bench, out):
    bare = {"error_type": "KeyError", "error_message": "", "solution": None}
    solutions = [SHORT, LONG, SHORT, bare]
    assert bench.take_in(*solutions, MISTAKE) == {"added": 5, "already_known": 0, "problems": []}
    assert bench.take_in(*solutions)["already_known"] == 4
    for _ in range(2):
        bench.json("memory", "export", out)
        assert read(out / "solutions_learned.jsonl") == solutions
        assert read(out / "reflexion.jsonl") == [MISTAKE]
        assert len(list(out.glob("mistakes/*"))) == 5


def test_each_mistake_gets_an_analysis(bench, out):
    bench.take_in(LONG, MISTAKE)
    bench.json("memory", "export", out)
    names = sorted(path.name for path in out.glob("mistakes/*"))
    assert names == ["implement-login-2025-10-03.md", "test_offset-2025-10-02.md"]
    page = (out / "mistakes" / names[1]).read_text("utf-8")
    for field in ("error_message", "solution", "root_cause", "prevention", "why_missed", "lesson"):
        assert LONG[field] in page


def test_export_keeps_what_the_folder_holds(bench, out):
    bench.project.write({"../out/reflexion.jsonl": "not json", "../out/mistakes/x": ""})
    page = out / "mistakes/implement-login-2025-10-03.md"
    page.write_text("My own analysis")
    bench.take_in(MISTAKE)
    bench.json("memory", "export", out)
    assert (out / "reflexion.jsonl").read_text() == f"not json\n{json.dumps(MISTAKE)}\n"
    assert page.read_text() == "My own analysis"
    assert len(list(out.glob("mistakes/implement-login-*-2025-10-03.md"))) == 1


def test_our_own_fixes_and_notes_go_out_and_do_not_come_back_twice(bench, out):
    bench.take_in(MISTAKE)
    bench.json("note", bench.json("memory", "list")[0]["id"], "--prevention", "Ask first")
    bench.json("note", bench.learn(), "--why", "No test")
    files = [path for path in bench.json("memory", "export", out)["written"] if ".jsonl" in path]
    assert read(out / "reflexion.jsonl") == [MISTAKE | {"rule": "Ask first"}]
    (record,) = read(out / "solutions_learned.jsonl")
    assert (record["test_name"], record["why_missed"]) == ("test_offset", "No test")
    assert GOOD in record["solution"]
    assert bench.json("memory", "import", *files)["added"] == 0


@pytest.mark.parametrize(
    ("failing", "kind", "said"),
    [
        (failure("add", SHORT["error"], "ModuleNotFoundError"), "known-fix", "Install PyYAML"),
        (OFFSET, "known-fix", "Count pages from 1"),
        (failure(message="assert 40 == 20"), "related", "Count pages from 1"),
        (
            failure("add", "ValueError: the signing algorithm HS1 is not allowed", "ValueError"),
            "related",
            "List it in ALGORITHMS",
        ),
        (failure("add", "assert 30 == 20"), None, ""),
        (failure("add", "ModuleNotFoundError: No module named 'lxml'", "ImportError"), None, ""),
    ],
)
def test_imported_solutions_come_back_as_hints(bench, failing, kind, said):
    bench.take_in(SHORT, LONG, MISTAKE)
    told = bench.run(failing)
    assert said in told.hint(kind) if kind else told.kinds == []


def test_spaces_around_a_value_do_not_hide_its_solution(bench):
    bench.take_in({name: f" {value} " for name, value in LONG.items()})
    assert bench.run(OFFSET).kinds == ["known-fix"]


def test_a_bad_line_is_reported_by_number_and_the_rest_is_read(bench, tmp_path):
    bad = [b'{"error": "cut sho', b"[1]", b'{"other": 1}', b'{"error": "\xe9"}', b"[" * 100_000]
    file = tmp_path / "in.jsonl"
    file.write_bytes(b"\n".join([b"", *bad, json.dumps(SHORT).encode()]))
    answer = bench.json("memory", "import", file)
    assert answer["added"] == 1
    assert [p.removeprefix(f"{file}:")[0] for p in answer["problems"]] == list("23456")
    file.write_bytes(bad[0])
    answer = bench.cli("memory", "import", file)
    assert (answer.status, "1 bad line" in answer.out) == (1, True)


@pytest.mark.parametrize(
    ("encoding", "newline"),
    [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-8", "\n \n\n"), ("utf-16", "\r\n")],
)
def test_files_are_read_as_editors_save_them(bench, tmp_path, out, encoding, newline):
    file = tmp_path / "in.jsonl"
    lines = [json.dumps(record, ensure_ascii=False) for record in (SHORT, LONG)]
    file.write_bytes(newline.join(lines).encode(encoding))
    assert bench.json("memory", "import", file)["problems"] == []
    bench.json("memory", "export", out)
    assert read(out / "solutions_learned.jsonl") == [SHORT, LONG]
