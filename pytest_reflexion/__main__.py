"""`python -m pytest_reflexion` is the `reflexion` command."""

from pytest_reflexion.cli import main

raise SystemExit(main())
