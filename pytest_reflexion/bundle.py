"""`.reflexion/evidence.json`: one run's evidence and verdict, for people and programs."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from pytest_reflexion.evidence import Fulfilment
from pytest_reflexion.flags import Flag, Hint


class Base(BaseModel):
    commit: str | None = Field(description="null when everything counts as new")
    name: str
    given: str | None = Field(description="the value of --reflexion-base")
    accepted: bool = Field(description="it is the newest commit that was judged complete")


class Tree(BaseModel):
    hash: str
    outputs: list[str] = Field(description="files that the run wrote, which the hash leaves out")


class ChangedFile(BaseModel):
    path: str
    old_path: str | None = Field(description="null for a new file")
    added: int
    removed: int


class Tests(BaseModel):
    counts: dict[str, int] = Field(description="by outcome")
    skipped_by_reason: dict[str, int]
    replayed: int = Field(description="tests of the base that were run against the new source")
    partial: bool
    parts: int | None = Field(description="how many were merged; null for a single run")
    seconds: float


class FileCoverage(BaseModel):
    """The first lines of a file's changed statements."""

    covered: list[int]
    missed: list[int]
    unmeasured: list[int]


class Coverage(BaseModel):
    total: float | None = Field(description="percent of statements; null when unknown")
    change_from_base: float | None = Field(description="null when the base was never measured")
    changed_covered: int
    changed_missed: int
    files: dict[str, FileCoverage]
    problem: str | None


class Check(BaseModel):
    name: str = Field(description='"lint", "types", or the name of a command')
    status: Literal["ok", "failed", "no-answer", "off"]
    seconds: float
    new_findings: int
    old_findings: int
    detail: str


class Failure(BaseModel):
    nodeid: str
    path: str
    line: int | None
    message: str
    origin: str | None = Field(description="the project's line that raised it, as path:line")
    id: str | None = Field(description="its entry in the memory")
    hints: list[Hint]


class Task(BaseModel):
    id: str
    text: str
    terms: str = Field(description="a digest of what was asked; amending that makes this stale")
    edited: bool = Field(description="since the task began")
    proofs: Fulfilment | None = Field(description="null when the run was not a whole one")


class Bundle(BaseModel):
    """The evidence and the verdict of one run. Paths are relative to the repository."""

    schema_version: Literal[1]
    verdict: Literal["complete", "blocked"]
    flags: list[Flag]
    failures: list[Failure]
    base: Base
    tree: Tree
    change: list[ChangedFile]
    tests: Tests
    coverage: Coverage | None = Field(description="null when it is off, or the run is partial")
    checks: list[Check]
    task: Task | None = Field(description="the task that was open")
    notes: list[str] = Field(description="faults that cost a hint or a report, not the verdict")
    command: list[str]
    folder: str = Field(description="where the command was started")
    project: str = Field(description="pytest's root folder")
    versions: dict[str, str]
    finished: datetime
