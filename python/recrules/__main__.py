"""`python -m recrules`."""

from recrules.cli import main

raise SystemExit(main())
