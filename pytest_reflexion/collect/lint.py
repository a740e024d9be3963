"""ruff, on the changed files."""

import json
import os
import posixpath
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from pathlib import Path

from pytest_reflexion import process
from pytest_reflexion.change import configs
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.diff import ChangedFile
from pytest_reflexion.change.module import Module, encoding_of
from pytest_reflexion.collect.findings import NoAnswer, only_new
from pytest_reflexion.evidence import Check, Finding
from pytest_reflexion.redact import redact
from pytest_reflexion.state import digest

# With the first alone, a configured `fix-only` would still rewrite the user's files.
_READ_ONLY = ("--no-fix", "--no-fix-only", "--no-cache")
_BUGS_ANYWHERE = (
    "--isolated",
    "--select=E9,F63,F7,F82",
    f"--target-version=py3{min(sys.version_info.minor, 14)}",
)
_FILES_PER_CALL = 200


def check(change: Change, timeout: float) -> Check:
    files = [file for file in change.files if file.path.endswith((".py", ".pyi"))]
    folders = {posixpath.dirname(file.path) for file in files}
    settings = {folder: configs.nearest(change.after, "ruff", folder) for folder in folders}
    result = Check("lint", "ok", configured=any(config.path for config in settings.values()))

    def lint(config: configs.Config, *args: str, stdin: bytes = b"") -> list[Finding]:
        choice = () if config.path else _BUGS_ANYWHERE
        options = ("--force-exclude", "--output-format=json", *choice, *args)
        return _read(ruff(change.repository.root, *options, stdin=stdin, timeout=timeout), change)

    def lint_text(path: str, module: Module) -> list[Finding]:
        config = settings[posixpath.dirname(path)]
        return lint(config, f"--stdin-filename={path}", "-", stdin=module.text.encode())

    def on_base(old_path: str, path: str) -> list[Finding]:
        config = settings[posixpath.dirname(path)]
        key = digest("lint", change.before.blobs[old_path], path, config.values, _version())
        if (known := change.repository.state.cached(key)) is None:
            known = [astuple(each) for each in lint_text(path, change.before.module(old_path))]
            change.repository.state.keep(key, known)
        return [Finding(old_path, *rest) for _, *rest in known]

    try:
        # ruff reads UTF-8 alone, whatever encoding a file declares.
        others = {f.path: f.new for f in files if _is_in_another_encoding(f, change)}
        now = [finding for path, module in others.items() for finding in lint_text(path, module)]
        for configured in (True, False):
            paths = [
                path
                for file in files
                if (path := file.new_path)
                and path not in others
                and bool(settings[posixpath.dirname(path)].path) == configured
            ]
            for start in range(0, len(paths), _FILES_PER_CALL):
                batch = paths[start : start + _FILES_PER_CALL]
                now += lint(settings[posixpath.dirname(batch[0])], "--", *batch)
        if now:
            # Code that moved took its findings along, so files that only lost code count too.
            with_findings = {finding.path for finding in now}
            wanted = [f for f in files if f.path in with_findings or f.removed_lines]
            with ThreadPoolExecutor(4) as pool:
                old = pool.map(lambda f: on_base(f.old_path, f.path) if f.old_path else [], wanted)
                result.findings = only_new(now, [each for found in old for each in found], change)
            result.old_findings = len(now) - len(result.findings)
            result.status = "failed" if result.findings else "ok"
    except NoAnswer as error:
        result.status, result.detail = "no-answer", f"ruff: {error}"
    return result


def _is_in_another_encoding(file: ChangedFile, change: Change) -> bool:
    try:
        content = change.after.read(file.path)
        return not (content.isascii() or encoding_of(content).startswith("utf-8"))
    except SyntaxError:
        return False  # it declares none, and ruff will say that it is not UTF-8


def enabled_rules(config: configs.Config, folder: Path) -> set[str]:
    """The rules that these settings switch on, as ruff itself resolves them."""
    if not config.path:
        return set()
    keys = ("select", "extend-select", "ignore", "extend-ignore", "preview")
    lines = [f"{key} = {json.dumps(config.values[key])}" for key in keys if key in config.values]
    home = folder / digest(lines)[:8]
    home.mkdir(exist_ok=True)
    (home / "ruff.toml").write_text("\n".join(["[lint]", *lines]))
    (home / "empty.py").touch()
    answer = ruff(home, "--show-settings", "empty.py", timeout=60)
    listing = re.search(r"(?ms)^linter\.rules\.enabled = \[(.*?)\]$", answer.text)
    if not listing:
        raise NoAnswer(answer.last_words())
    return set(re.findall(r"\((\w+)\),", listing[1]))


def ruff(cwd: Path, *args: str, stdin: bytes = b"", timeout: float) -> process.Result:
    command = [_binary(), "check", *_READ_ONLY, *args]
    return process.run(command, cwd, stdin=stdin, timeout=timeout, env={"RUFF_OUTPUT_FILE": None})


def _binary() -> str:
    try:
        from ruff.__main__ import find_ruff_bin

        return str(find_ruff_bin())
    except (ImportError, FileNotFoundError) as error:
        raise NoAnswer("it is not installed in this environment") from error


def _version() -> int:
    return Path(_binary()).stat().st_mtime_ns


def _path(named: str, root: Path) -> str:
    """ruff takes a name's bytes for UTF-8, whatever the locale."""
    return (root / os.fsdecode(str.encode(named))).relative_to(root).as_posix()


def _read(answer: process.Result, change: Change) -> list[Finding]:
    root = change.repository.root
    try:
        findings = [
            Finding(
                _path(entry["filename"], root),
                (entry["location"] or {}).get("row", 1),
                entry["code"] or entry.get("name") or "invalid-syntax",
                redact(entry["message"]),
            )
            for entry in json.loads(answer.stdout)
        ]
    except (ValueError, KeyError, TypeError) as error:
        raise NoAnswer(answer.last_words() or "it printed nothing") from error
    if answer.status not in (0, 1) or (answer.status == 1 and not findings):
        raise NoAnswer(answer.last_words())
    return findings
