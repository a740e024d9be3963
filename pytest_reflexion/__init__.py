"""Is this change really done, and have we fixed this failure before?

PYTEST_DONT_REWRITE: else a pytest that a test starts would warn that we were imported before it.
"""

# How a pytest that we start, or an xdist worker of one that we watch, learns of it.
CHILD_VARIABLE = "REFLEXION_CHILD"
# How a command tells a member's run that the other members will run too. Only as typed.
IN_TURN = "--reflexion-in-turn"
# How a part's file begins, so that we never overwrite any other.
SHARD_OPENING = '{"reflexion_shard":'
