"""Code that git ignores is in no tree, so a new ignore pattern can keep it from being judged."""

import os

from pytest_reflexion.change.change import Change
from pytest_reflexion.change.configs import SettingChange
from pytest_reflexion.collect.copies import STAMPED_BY_BUILDS
from pytest_reflexion.observation import Observation


def newly_ignored(change: Change, run: Observation) -> list[SettingChange]:
    edited = {file.path: file for file in change.files if file.path.endswith(".gitignore")}
    unseen = [
        path
        for path in run.modules
        if path not in change.after and path not in change.before
        if path.endswith(".py") and not path.endswith(STAMPED_BY_BUILDS)
    ]
    if not (edited and unseen and change.base.commit):
        return []
    listing = os.fsencode("\0".join(unseen) + "\0")
    fields = change.repository.run("check-ignore", "-vz", "--stdin", stdin=listing).text.split("\0")
    return [
        SettingChange(
            "git", pattern, source, int(line), f"now hides {path}, which the tests import", True
        )
        for source, line, pattern, path in zip(*[iter(fields)] * 4, strict=False)
        if source in edited and int(line) in edited[source].added_lines
    ]
