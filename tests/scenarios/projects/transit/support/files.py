from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def expected(name: str) -> str:
    return (ROOT / "expected" / name).read_text("utf-8")


def assert_matches(text: str, name: str) -> None:
    assert text == expected(name)
