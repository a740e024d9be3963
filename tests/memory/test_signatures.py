"""When two failures are the same."""

import uuid
from dataclasses import asdict, replace

from hypothesis import given, settings
from hypothesis import strategies as st

from pytest_reflexion.memory.records import gist
from pytest_reflexion.observation import Failure, by_cause
from tests.memory.bench import failure

quick = settings(derandomize=True, database=None, deadline=None, max_examples=50)
names = st.text("abcxyz_", min_size=1, max_size=8)
VOLATILE = st.builds(
    "ValueError: <Job at {:#x}> {} at {} in /tmp/{}/out.txt on 127.0.0.1:{}".format,
    st.integers(2**32, 2**48),
    st.integers(0, 2**128 - 1).map(lambda number: uuid.UUID(int=number)),
    st.datetimes(),
    names,
    st.integers(1024, 65535),
)


@quick
@given(names, names, st.integers(1, 9999), st.text(max_size=30))
def test_names_lines_and_messages_play_no_part(path, function, line, message):
    first = failure(source="total(a, 'b')")
    origin = replace(
        first.origin, path=path, function=function, line=line, source='total( a,"b", )'
    )
    moved = replace(first, test=f"{path}::{function}", message=message, origin=origin)
    assert moved.signature == first.signature
    assert Failure.restore(asdict(moved)) == moved


@quick
@given(st.lists(names, min_size=2, max_size=2, unique=True))
def test_another_exception_or_source_line_is_another_failure(pair):
    assert len({failure(kind=name).signature for name in pair}) == 2
    assert len({failure(source=f"{name}()").signature for name in pair}) == 2


@quick
@given(VOLATILE, VOLATILE)
def test_addresses_ids_times_and_temporary_paths_are_no_part_of_a_message(first, second):
    assert gist(first) == gist(second)


@quick
@given(st.permutations(["'a'", "'b'", "3", "None"]))
def test_nor_is_the_order_of_a_set(items):
    assert gist(f"extra {{{', '.join(items)}}}") == gist("extra {'a', 'b', 3, None}")


def test_one_cause_behind_forty_failures_is_one_group():
    failures = [replace(failure(), test=f"tests/test_core.py::test_{n}") for n in range(40)]
    assert [len(group) for group in by_cause([*failures, failure("add")])] == [40, 1]
