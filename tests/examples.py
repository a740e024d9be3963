"""Play a page's worked example: write its files, and run its commands."""

import re

_BLOCK = re.compile(r"```(python|console)\n(.*?)```", re.S)


def play(page, project):
    """Yield each command that the example shows, the output shown, and the real output."""
    example = page.partition("## A worked example")[2].partition("\n## Reference")[0]
    for kind, text in _BLOCK.findall(example):
        if kind == "python":
            name, _, content = text.partition("\n")
            project.write({name.removeprefix("# "): content.encode()})
            continue
        if not (project.root / ".git").exists():
            project.begin()
        for step in re.split(r"(?m)^\$ ", text)[1:]:
            command, shown = re.match(r"(?s)((?:.*?\\\n)*?[^\n]*[^\\\n])\n(.*)", step).groups()
            variables = {"PYTEST_ADDOPTS": "-pno:asyncio"}
            yield command, shown, project.run("sh", "-c", command, env=variables).output


def steady(text):
    """Without dates, and the ids of commits."""
    return re.sub(r"\d{4}-\d\d-\d\d|(?<= at | on )[0-9a-f]{7}\b", "", text)
