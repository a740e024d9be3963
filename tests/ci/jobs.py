"""Play a job's own shell steps in a fresh shallow clone, with the cache that it declares."""

import json
import shutil
from pathlib import Path

import yaml

from tests.project import Project

ROOT = Path(__file__).parent.parent.parent


class Service:
    def __init__(self, origin, folder):
        self.origin, self.folder = origin, folder
        self.cache, self.temp = folder / "cache", folder / "temp"
        self.temp.mkdir(parents=True)

    def checkout(self):
        shutil.rmtree(self.folder / "job", ignore_errors=True)
        self.job = Project(self.folder / "job")
        self.job.git("clone", "-q", "--depth=1", "--branch=work", self.origin.root.as_uri(), ".")

    def shell(self, script, env):
        lines = [line for line in script.splitlines() if "pip install" not in line]
        return self.job.run("bash", "-eo", "pipefail", "-c", "\n".join(lines), env=env)

    def copy(self, paths, source, target):
        for path in paths:
            if (source / path).exists():
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(source / path, target / path)

    def github(self, steps, inputs=None):
        """A second push to the branch. Return the run of the first step to fail, else the last."""
        self.checkout()
        event = {"ref": "refs/heads/work", "before": self.origin.git("rev-parse", "work~1")}
        (self.temp / "event").write_text(
            json.dumps(event | {"repository": {"default_branch": "main"}})
        )
        env = {
            "GITHUB_ACTIONS": "true",
            "GITHUB_WORKSPACE": self.job.root,
            "RUNNER_TEMP": self.temp,
        }
        env |= {"GITHUB_EVENT_PATH": self.temp / "event", "GITHUB_OUTPUT": self.temp / "output"}
        env |= {"GITHUB_STEP_SUMMARY": self.temp / "summary"}
        runs = []
        for step in steps:
            paths = step.get("with", {}).get("path", "").split()
            if any(run.status for run in runs) and "cancelled()" not in step.get("if", ""):
                continue
            if "run" in step:
                own = {k: inputs[v.strip("${} ")] for k, v in step.get("env", {}).items()}
                runs.append(self.shell(step["run"], env | own))
            elif "cache/restore" in step["uses"]:
                self.copy(paths, self.cache, self.job.root)
            elif "cache/save" in step["uses"]:
                self.copy(paths, self.job.root, self.cache)
        return next((run for run in runs if run.status), runs[-1])

    def gitlab(self, job, **variables):
        self.checkout()
        env = {"GITLAB_CI": "true", "CI_PROJECT_DIR": self.job.root, "CI_DEFAULT_BRANCH": "main"}
        env |= {"CI_COMMIT_BRANCH": "work", "CI_COMMIT_BEFORE_SHA": "0" * 40} | variables
        self.copy(job["cache"]["paths"], self.cache, self.job.root)
        run = self.shell("\n".join(job["script"]), env)
        self.shell("\n".join(job.get("after_script", [])), env)
        assert job["cache"]["when"] == "always"
        self.copy(job["cache"]["paths"], self.job.root, self.cache)
        return run


def load(path):
    return yaml.safe_load(Path(path).read_bytes())
