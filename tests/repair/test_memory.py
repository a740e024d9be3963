"""`reflexion reflect`, and matching by meaning."""

import json

import pytest

from tests.repair.server import Raw

NOTES = "**Root cause:** a minus.\nPrevention: test sums.\n3. Lesson: read the operator."
TOPICS = [("disk", "storage"), ("refused", "unreachable")]


def embeddings(request):
    vectors = [
        [float(any(w in text for w in topic)) for topic in TOPICS] + [0.1]
        for text in request.body["input"]
    ]
    return Raw(
        json.dumps({"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)][::-1]})
    )


def fail_with(project, message, **options):
    project.write({"tests/test_io.py": f"def test_io():\n    raise OSError({message!r})\n"})
    return project.gate(**options)


def test_reflect_fills_in_what_no_person_has(broken, server):
    broken.gate()
    broken.cli("note", "--lesson", "Mine.")
    assert "name a model" in broken.cli("reflect").output
    server.script = [NOTES]
    args = ("reflect", "--model=m", f"--base-url={server.url}")
    assert "assert -1 == 5" in broken.cli(*args, "--dry-run").output
    assert "limit of 60 tokens" in broken.cli(*args, "--max-tokens=60").output
    for _ in range(2):
        assert broken.cli(*args).status == 0
    assert len(server.requests) == 1
    assert json.loads(broken.cli("memory", "list", "--json").output)[0]["reflection"] == {
        "root_cause": "a minus. (model-written: m)",
        "prevention": "test sums. (model-written: m)",
        "lesson": "Mine.",
    }


@pytest.fixture
def named(project, server):
    fail_with(project, "the disk is full")
    project.cli("note", "--solution", "Empty the spool.")
    server.script = [embeddings]
    return {"REFLEXION_EMBEDDING_MODEL": "e", "REFLEXION_BASE_URL": server.url}


def test_search_and_hints_match_by_meaning_from_cached_vectors(project, server, named):
    query = ("memory", "search", "OSError: no storage left")
    assert "Nothing like" in project.cli("memory", "search", "storage").output
    assert "disk is full" in project.cli("memory", "search", "storage", env=named).output
    assert "Nothing like" in project.cli("memory", "search", "unreachable", env=named).output
    project.cli(*query, env=named)
    assert [len(request.body["input"]) for request in server.requests] == [3, 1, 1]
    (lead,) = fail_with(project, "no storage left", env=named).hints("related")
    assert "Empty the spool." in lead
    assert len(server.requests) == 3


def test_a_test_run_does_not_wait_for_a_slow_endpoint(project, server, named):
    server.script = [Raw(delay=25)]
    run = fail_with(project, "no storage left", env=named)
    run.assert_blocked("test-failed")
    assert "Nothing was matched by meaning: still running after 2 s" in run.output
