"""The commands about the memory."""

from pathlib import Path

from pytest_reflexion.cli.parser.shared import Commands, add, json_option


def declare(commands: Commands) -> None:
    apply = add(commands, "apply", "apply:main", "show a known fix, and put it in place")
    apply.add_argument("id", metavar="ID", help="the fix, as a hint names it")
    apply.add_argument("--dry-run", action="store_true", help="only say whether it fits")

    note = add(commands, "note", "memory:note", "add to what is known about a failure")
    note.add_argument(
        "id",
        nargs="?",
        metavar="ID",
        help="a failure, a fix or a test's name; by default, the last run's one failure",
    )
    note.add_argument("--solution", metavar="TEXT", help="how to cure it, in words")
    note.add_argument("--root-cause", metavar="TEXT", help="what was really wrong")
    note.add_argument("--why", metavar="TEXT", help="why it happened, or was missed")
    note.add_argument("--prevention", metavar="TEXT", help="what would keep it from coming back")
    note.add_argument("--lesson", metavar="TEXT", help="what to remember in general")

    memory = add(commands, "memory", "", "read, edit and share what is remembered")
    inner = memory.add_subparsers(required=True, metavar="COMMAND")
    listing = add(
        inner, "list", "memory:list_entries", "list the failures that have a fix or a note"
    )
    listing.add_argument("--all", action="store_true", help="and those that have neither")
    show = add(inner, "show", "memory:show_entry", "show a failure or a fix in full")
    show.add_argument("id", metavar="ID", help="a failure, a fix or a test's name")
    search = add(inner, "search", "memory:search", "find failures by words, or by a pasted error")
    search.add_argument(
        "text", nargs="+", metavar="TEXT", help="the text, or - to read it from stdin"
    )
    forget = add(inner, "forget", "memory:forget", "delete failures or fixes")
    forget.add_argument("ids", nargs="+", metavar="ID", help="failures or fixes")
    share = add(inner, "share", "memory:share", "write fixes to .reflexion-team/, to be committed")
    share.add_argument("ids", nargs="*", metavar="ID", help="failures or fixes")
    share.add_argument("--all", action="store_true", help="every fix and note")
    take = add(inner, "import", "memory:import_files", "read SuperClaude's JSON Lines files")
    take.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="FILE",
        help="solutions_learned.jsonl, reflexion.jsonl",
    )
    give = add(inner, "export", "memory:export_files", "write those files, and one page a mistake")
    give.add_argument(
        "folder", type=Path, metavar="FOLDER", help="where; lines already there are kept"
    )
    own = add(
        inner, "personal", "memory:switch_personal", "keep your fixes across projects too, as leads"
    )
    own.add_argument("switch", nargs="?", choices=["on", "off"], help="without it, say which it is")
    json_option(note, *inner.choices.values())
