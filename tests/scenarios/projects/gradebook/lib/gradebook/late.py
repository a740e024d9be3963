"""What late work costs, in percentage points."""

PER_DAY = 5
CAP = 30


def penalty(days):
    if days <= 0:
        return 0
    return min(days * PER_DAY, CAP)
