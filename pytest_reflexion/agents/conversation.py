"""What the hook remembers of one conversation with an agent."""

import json
import tempfile
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from pytest_reflexion.assignment import Pin
from pytest_reflexion.state import State, digest, write_atomically

_KEPT = 50  # conversations


@dataclass
class Conversation:
    name: str
    tree: str | None = None  # its hash at the start, or when a reply was last let through
    pin: Pin | None = None
    unfinished: bool = False  # the agent's own work is not complete
    blocks: int = 0
    continued: bool = False  # the last stop came after a hook had sent the agent back
    let_go: bool = False
    gave_up_on: list[str] = field(default_factory=list)  # a tree with no verdict, and why
    waivers: list[str] = field(default_factory=list)  # those that the person has been shown
    message: str | None = None  # Cursor sends it ahead of the stop

    @classmethod
    def load(cls, state: State, agent: str, session: str) -> "Conversation":
        talk = cls(digest(str(state.root), agent, session)[:16])
        with suppress(TypeError, KeyError):
            fields = state.recall(f"conversations/{talk.name}")
            fields["pin"] = fields["pin"] and Pin(**fields["pin"])
            return cls(**fields)
        with suppress(OSError, ValueError):
            talk.blocks = int(talk._spare.read_bytes())
        return talk

    def note_stop(self, continued: bool) -> None:
        """Each of the person's turns has blocks of its own."""
        if not continued and (self.continued or self.let_go):
            self.blocks, self.let_go = 0, False
        self.continued = continued

    def save(self, state: State) -> bool:
        """False where it could not be kept, so that blocks cannot be counted."""
        if state.recall(f"conversations/{self.name}") == asdict(self):
            return True
        state.record(f"conversations/{self.name}", asdict(self))
        with suppress(OSError):
            files = (state.folder / "conversations").iterdir()
            for file in sorted(files, key=lambda file: file.stat().st_mtime)[:-_KEPT]:
                file.unlink()
        with suppress(OSError):
            self._spare.unlink(missing_ok=True)
            if self.blocks and not self.let_go:
                write_atomically(self._spare, json.dumps(self.blocks))
                return True
        return state.recall(f"conversations/{self.name}") == asdict(self)

    @property
    def _spare(self) -> Path:
        """The count alone, while it runs, where the agent's `git clean` does not reach."""
        return Path(tempfile.gettempdir(), f"reflexion-blocks-{self.name}")
