from gradebook import scale


def should_give_the_letter(edge):
    percent, expected = edge
    assert scale.letter(percent) == expected


def should_count_grade_points():
    assert scale.grade_points("A") == 4
    assert scale.grade_points("F") == 0
