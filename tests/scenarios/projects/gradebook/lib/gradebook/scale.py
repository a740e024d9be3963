"""Letter grades."""

BANDS = [(90, "A"), (80, "B"), (70, "C"), (60, "D")]


def letter(percent: float) -> str:
    for floor, name in BANDS:
        if percent >= floor:
            return name
    return "F"


def grade_points(name: str) -> int:
    return "FDCBA".index(name)
