"""`python -m metaheur` is the `metaheur` command."""

from metaheur.cli import main

raise SystemExit(main())
