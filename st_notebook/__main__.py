"""`python -m st_notebook` is the `st-notebook` command."""

from .cli import main

raise SystemExit(main())
