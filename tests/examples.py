"""Play a page's examples: write its files, and run the commands that it shows with a prompt."""

import re
from pathlib import Path

_BLOCK = re.compile(r"```(python|console)\n(.*?)```", re.S)
_STEP = re.compile(r"(?ms)^\$ ((?:[^\n]*\\\n)*[^\n]*)\n(.*?)(?=^\$ |\Z)")
_SAMPLE = Path(__file__).parent.parent / "docs/adoption.md"
_PYTESTS_OWN = re.compile(r"(?s)\A.*?(?=^=+ reflexion: |^reflexion: wrote)", re.M)
_PROGRESS = re.compile(r"(?m)^reflexion: .* \(\d+ s\)\n")


def play(page, project):
    """Yield each command, the output that is shown, and the real output."""
    for kind, text in _BLOCK.findall(_SAMPLE.read_text("utf-8")):
        if kind == "python":
            _write(text, project)
    project.begin()
    for kind, text in _BLOCK.findall(page):
        if kind == "python":
            _write(text, project)
        for command, shown in _STEP.findall(text):
            variables = {"PYTEST_ADDOPTS": "-pno:asyncio", "COLUMNS": 80}
            output = project.run("sh", "-c", command, env=variables).output
            yield command, shown, _PROGRESS.sub("", _PYTESTS_OWN.sub("", output))


def steady(text):
    """Without dates, and the ids of commits."""
    return re.sub(r"\d{4}-\d\d-\d\d(?:-[0-9a-f]{8})?|(?<= at | on )[0-9a-f]{7}\b", "", text)


def _write(text, project):
    name, _, content = text.partition("\n")
    project.write({name.removeprefix("# "): content.encode()})
