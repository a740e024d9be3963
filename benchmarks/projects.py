"""Put published projects into git repositories, each with its own environment."""

import argparse
import os
import random
import sys
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from benchmarks.checkout import Checkout
from benchmarks.options import executable

PLUGIN = Path(__file__).resolve().parent.parent
UV = (sys.executable, "-m", "uv", "--quiet")
TOOLS = ("pytest", "pytest-cov", "pytest-xdist", "pytest-split", "diff-cover", "ruff", "mypy")
# An sdist leaves out the project's .gitignore.
IGNORED = ["__pycache__/", ".coverage", ".coverage.*", "coverage.xml", ".hypothesis/"]
IGNORED += ["*.egg-info/", "*.so", "*.pyd", "build/", ""]


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    package: str  # The folder of the importable package.
    module: str  # The module in it that the benchmarks edit.
    # Code in that module which the tests run, and a form that does the same for any number.
    rewrite: tuple[str, str] | None = None
    requires: tuple[str, ...] = ()
    # Only where the project's settings name files that its sdist lacks.
    mypy_targets: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        return f"{self.package}/{self.module}.py"

    def edit(self, checkout: Checkout) -> None:
        """Change one line that the tests run, in a way that no cache has seen."""
        text, number = "\n".join(checkout.read(self.source)), random.randrange(10**8)
        if self.rewrite:
            text = text.replace(self.rewrite[0], self.rewrite[1].format(number), 1)
        else:
            text += f"\n\n_EDIT = {number}\n"
        checkout.write(self.source, text.split("\n"))


PROJECTS = {
    project.name: project
    for project in (
        Project(
            "click",
            "8.5.1",
            package="src/click",
            module="formatting",
            rewrite=("widths.get(idx, 0)", "widths.get(idx, -{})"),
        ),
        Project(
            "marshmallow",
            "4.4.0",
            package="src/marshmallow",
            module="utils",
            rewrite=('key.split(".")', 'key.split(".", -{})'),
            requires=("simplejson", "types-simplejson"),
            mypy_targets=("src", "tests"),
        ),
        Project(
            "tomlkit",
            "0.15.3",
            package="tomlkit",
            module="_utils",
            rewrite=('tz[1:].split(":")', 'tz[1:].split(":", -{})'),
            requires=("PyYAML", "types-PyYAML"),
        ),
        Project(
            "itsdangerous",
            "2.2.0",
            package="src/itsdangerous",
            module="encoding",
            rewrite=("(-len(string) % 4)", "((4 * {} - len(string)) % 4)"),
            requires=("freezegun",),
        ),
        Project(
            "schedule",
            "1.2.2",
            package="schedule",
            module="__init__",
            rewrite=('time_str.split(":")', 'time_str.split(":", -{})'),
            requires=("pytz", "types-pytz"),
        ),
        Project(
            "cachetools",
            "8.0.5",
            package="src/cachetools",
            module="keys",
            rewrite=("key + tuple(map(type, args))", "key + tuple(map(type, args[: 9 + {}]))"),
            mypy_targets=("src",),
        ),
        Project(
            "packaging",
            "26.4",
            package="src/packaging",
            module="utils",
            rewrite=('name.lower().replace("_", "-")', 'name.lower().replace("_", "-", -{})'),
            requires=("hypothesis", "pretend", "tomli", "tomli_w"),
            mypy_targets=("src", "tests"),
        ),
    )
}


def parser(
    description: str | None,
    default: Iterable[str] | None = None,
    known: Mapping[str, Project] = PROJECTS,
) -> argparse.ArgumentParser:
    """Declare the options that `prepared` reads."""

    def project(name: str) -> Project:
        if name not in known:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(known)}")
        return known[name]

    parser, default = argparse.ArgumentParser(description=description), default or known
    parser.add_argument(
        "projects",
        nargs="*",
        type=project,
        default=[known[name] for name in default],
        metavar="PROJECT",
        help=f"default: {' '.join(default)}",
    )
    parser.add_argument(
        "--work",
        type=Path,
        default=Path(tempfile.gettempdir()) / "reflexion-benchmarks",
        metavar="DIR",
        help="where the projects are kept between runs (default: %(default)s)",
    )
    parser.add_argument(
        "--python",
        type=executable,
        metavar="EXE",
        help="the Python of new environments (default: this one)",
    )
    return parser


def prepared(options: argparse.Namespace) -> Iterator[tuple[Project, Checkout]]:
    """Yield the chosen projects, first making whatever the work folder lacks."""
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    host = Checkout(work, options.python or Path(sys.executable))
    for project in options.projects:
        venv = work / f"{project.name}-{project.version}-venv"
        python = venv / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        checkout = Checkout(work / f"{project.name}-{project.version}", python)
        if not checkout.root.exists():
            _download(project, host, checkout.root)
        if not python.exists():
            host.require(*UV, "venv", "--python", host.python, venv)
        elif options.python and version(host) != version(checkout):
            raise SystemExit(f"{venv} has {version(checkout)}. Give this Python another --work.")
        _install(project, checkout)
        yield project, checkout


def version(checkout: Checkout) -> str:
    return checkout.require(checkout.python, "--version").strip()


def _download(project: Project, host: Checkout, root: Path) -> None:
    """Make the repository aside, so that an interrupted download leaves nothing to reuse."""
    print(f"downloading {project.name} {project.version}", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=host.root) as folder:
        options = ("--no-deps", "--no-binary", project.name, "--dest", folder)
        host.require(
            sys.executable, "-m", "pip", "download", *options, f"{project.name}=={project.version}"
        )
        with tarfile.open(next(Path(folder).glob("*.tar.gz"))) as sdist:
            sdist.extractall(folder, filter="data")
        unpacked = Checkout(next(filter(Path.is_dir, Path(folder).iterdir())), host.python)
        unpacked.write(".gitignore", IGNORED)
        unpacked.commit_as_base()
        unpacked.root.rename(root)


def _install(project: Project, checkout: Checkout) -> None:
    """The plugin is installed as users get it: pytest takes longer to load that than a link."""
    options = ("--python", checkout.python, "--compile-bytecode")
    packages = (
        *TOOLS,
        *project.requires,
        "--editable",
        ".",
        "--reinstall-package",
        "pytest-reflexion",
    )
    checkout.require(*UV, "pip", "install", *options, *packages, PLUGIN)


def main() -> None:
    for _, checkout in prepared(parser(__doc__).parse_args()):
        print(f"{checkout.root} ({version(checkout)})")


if __name__ == "__main__":
    main()
