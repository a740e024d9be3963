"""The gate's own settings: the stricter of old and new applies, until the loosening is waived."""

import json
import posixpath
import re
from dataclasses import dataclass

from pytest_reflexion import settings
from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import SettingChange
from pytest_reflexion.change.tree import folders
from pytest_reflexion.errors import UserError
from pytest_reflexion.settings import Settings


@dataclass(frozen=True)
class GateSettings:
    in_force: Settings
    proposed: Settings
    loosened: list[SettingChange]


def resolve(change: Change, waived: set[str]) -> GateSettings:
    _refuse_misnamed(change)
    before, now = change.configs("reflexion")
    path = now.path or before.path or "pyproject.toml"
    proposed = settings.parse(now.values, path)
    old = settings.parse_leniently(before.values)
    in_force = settings.stricter(old, proposed)
    loosened = []
    for key in settings.KEYS:
        if getattr(in_force, key) != getattr(proposed, key):
            was, wanted = (json.dumps(getattr(side, key)) for side in (old, proposed))
            line = change.after.module(path).find(key)
            edit = SettingChange("reflexion", key, path, line, f"went from {was} to {wanted}", True)
            loosened.append(edit)
            if edit.fingerprint in waived:
                in_force = in_force.with_value_of(proposed, key)
    return GateSettings(in_force, proposed, loosened)


def _refuse_misnamed(change: Change) -> None:
    """Such settings would be ignored without a word."""
    for path in (posixpath.join(folder, "pyproject.toml") for folder in folders(change.project)):
        text = change.after.module(path).text
        if found := re.search(r"(?m)^\[tool\.(?:pytest[-_.]reflexion|reflection)\]", text):
            raise UserError(f"{path}: nothing reads {found[0]}. Name it [tool.reflexion].")
