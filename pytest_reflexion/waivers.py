"""Waivers: one small file per decision, bound to the content of the flags that it accepts."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from pytest_reflexion.change.git import Repository
from pytest_reflexion.errors import UserError
from pytest_reflexion.flags import Flag
from pytest_reflexion.redact import redact
from pytest_reflexion.state import TEAM_FOLDER, digest, write_atomically

FOLDER = f"{TEAM_FOLDER}/waivers"
FORMAT = 1
LARGEST_FILE = 16 * 2**20
_RECURRING = "tree-changed"  # it is about the suite, and so is raised on every change


@dataclass(frozen=True)
class Waiver:
    path: Path
    reason: str
    fingerprints: frozenset[str]
    descriptions: list[str]
    base: str | None  # of the change that it was granted for

    def __str__(self) -> str:
        return "\n  ".join([self.path.name, f"Reason: {self.reason}", *self.descriptions])


def load(root: Path) -> list[Waiver]:
    return [_read(path, root) for path in sorted((root / FOLDER).glob("*.json"))]


def for_flags(flags: Sequence[Flag], root: Path, base: str | None) -> list[Waiver]:
    """Those that accept any of these flags, less what they were spent on."""
    marks = {mark for flag in flags for mark in (flag.fingerprint, *flag.lifted_by)}
    matching = [waiver for waiver in load(root) if waiver.fingerprints & marks]
    unspent = (
        replace(w, fingerprints=w.fingerprints - _spent(w, flags, root, base)) for w in matching
    )
    return [waiver for waiver in unspent if waiver.fingerprints & marks]


def _spent(waiver: Waiver, flags: Sequence[Flag], root: Path, base: str | None) -> set[str]:
    """The base has taken in the waiver and an edit to the flag's file, so this is a new deed.

    A waiver that was merged ahead of its change still holds.
    """
    if not (base and waiver.base) or base == waiver.base:
        return set()
    own = waiver.path.relative_to(root).as_posix()
    accepted = [f for f in flags if f.fingerprint in waiver.fingerprints and f.rule != _RECURRING]
    paths = [f":(literal){path}" for path in {own, *(flag.path for flag in accepted)} if path]
    repository, since = Repository(root), waiver.base
    if not repository.commit(since):  # it was on a branch that has been squashed
        since = f"{repository.answer('log', '-1', '--format=%H', base, '--', f':(literal){own}')}^"
    log = ("log", "-z", "--full-history", "--name-only", "--format=", f"{since}..{base}")
    edited = set((repository.answer(*log, "--", *paths) or "").split("\0"))
    return {flag.fingerprint for flag in accepted if {own, flag.path} <= edited}


def new(repository: Repository, base: str | None) -> list[Waiver]:
    """Those that accept anything which the base's did not, whether or not a flag needs it yet."""
    granted = load(repository.root)
    if not (granted and base):
        return granted
    names = repository.records("ls-tree", "-z", "--name-only", base, f"{FOLDER}/")
    old = repository.blobs(f"{base}:{name}" for name in names if name.endswith(".json"))
    known = set()
    for content in old.values():
        with suppress(ValueError, KeyError, TypeError):  # a damaged one accepted nothing
            fields = json.loads(content)
            known |= {(flag["fingerprint"], fields.get("base")) for flag in fields["flags"]}
    return [w for w in granted if {(mark, w.base) for mark in w.fingerprints} - known]


def write(root: Path, flags: Sequence[Flag], reason: str, base: str | None) -> Path:
    accepted = [
        {"fingerprint": f.fingerprint, "rule": f.rule, "path": f.path, "message": f.message}
        for f in flags
    ]
    content = {"format": FORMAT, "reason": redact(reason), "base": base, "flags": accepted}
    # Named by content, so that two branches never write different things to one file.
    path = root / FOLDER / f"{date.today()}-{digest(content)[:8]}.json"
    write_atomically(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")
    return path


def apply(flags: Iterable[Flag], waivers: Iterable[Waiver]) -> None:
    reasons = {mark: waiver.reason for waiver in waivers for mark in waiver.fingerprints}
    for flag in flags:
        marks = [flag.fingerprint] * flag.waivable + flag.lifted_by
        found = next((reasons[mark] for mark in marks if mark in reasons), None)
        flag.reason = found if flag.severity == "block" else None
        flag.waived = flag.reason is not None


def _read(path: Path, root: Path) -> Waiver:
    name = path.relative_to(root).as_posix()
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise ValueError("it is larger than 16 MiB")
        match json.loads(path.read_bytes()):
            case {"format": int(version)} if version > FORMAT:
                raise UserError(f"{name} was written by a newer pytest-reflexion. Upgrade it.")
            case {"format": int(), "reason": str(reason), "flags": [*flags], **rest}:
                if not reason.strip():
                    raise UserError(f"{name} gives no reason. Add one, or delete the file.")
                accepted = dict(map(_accepted, flags))
                base = str(rest["base"]) if rest.get("base") else None
                if base and not re.fullmatch("[0-9a-f]{40,64}", base):
                    raise ValueError("its `base` is no commit's id")
                return Waiver(path, reason, frozenset(accepted), list(accepted.values()), base)
        raise ValueError("it needs a `format` number, a `reason` and a list of `flags`")
    except (OSError, ValueError, RecursionError) as error:
        raise UserError(f"{name} is not a waiver ({error}). Restore or delete it.") from error


def _accepted(flag: object) -> tuple[str, str]:
    match flag:
        case {"fingerprint": str(mark), "rule": rule, "path": path, "message": message}:
            return mark, f"{rule} in {path or 'the run'}: {message}"
    raise ValueError("each flag needs a `fingerprint`, a `rule`, a `path` and a `message`")
