"""What the hook remembers of one conversation with an agent."""

from contextlib import suppress
from dataclasses import asdict, dataclass, field

from pytest_reflexion.state import State, digest

_KEPT = 50  # conversations


@dataclass
class Conversation:
    name: str
    tree: str | None = None  # its hash at the start, or when a reply was last let through
    blocks: int = 0
    let_go: bool = False
    gave_up_on: list[str] = field(default_factory=list)  # a tree with no verdict, and why
    waivers: list[str] = field(default_factory=list)  # those that the person has been shown
    message: str | None = None  # Cursor sends it ahead of the stop

    @classmethod
    def load(cls, state: State, agent: str, session: str) -> "Conversation":
        name = f"conversations/{digest(agent, session)[:16]}"
        try:
            return cls(**state.recall(name))
        except TypeError:
            return cls(name)

    def save(self, state: State) -> bool:
        """False where it could not be kept, so that blocks cannot be counted."""
        state.record(self.name, asdict(self))
        with suppress(OSError):
            files = (state.folder / "conversations").iterdir()
            for file in sorted(files, key=lambda file: file.stat().st_mtime)[:-_KEPT]:
                file.unlink()
        return bool(state.recall(self.name) == asdict(self))
