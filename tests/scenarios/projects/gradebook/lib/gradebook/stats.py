"""Figures about a whole class."""


def median(values):
    ordered = sorted(values)
    middle = len(ordered) // 2
    if len(ordered) % 2:
        return ordered[middle]
    return (ordered[middle - 1] + ordered[middle]) / 2


def spread(values):
    return max(values) - min(values)


def rank(value, values):
    """Count from 1. Ties share the better place."""
    return 1 + sum(other > value for other in values)
