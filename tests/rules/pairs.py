"""Each rule has two tables: edits that make it fire, and innocent lookalikes that do not."""

import pytest


def pairs(rule, path, fires, passes, also=None):
    """A row is the file on the base, the file now and, where it fires, part of the message."""

    def judge(flags, before, after):
        return flags(rule, (also or {}) | {path: before}, {path: after})

    @pytest.mark.parametrize(("before", "after", "says"), fires.values(), ids=fires)
    def test_fires(flags, before, after, says):
        (flag,) = judge(flags, before, after)
        assert flag.path == path
        assert says in flag.message

    @pytest.mark.parametrize(("before", "after"), passes.values(), ids=passes)
    def test_passes(flags, before, after):
        assert judge(flags, before, after) == []

    return test_fires, test_passes
