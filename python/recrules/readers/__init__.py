"""Reading files into a `Database`."""

import os
from typing import Any

from recrules import _core
from recrules._job import running
from recrules.database import Database


def read(
    source: Any,
    *,
    format: str | None = None,
    like: object = None,
    n_jobs: int = -1,
    progress: bool | None = None,
    **options: Any,
) -> Database:
    """Read one sequence a line, SPMF or Texada."""
    sources = [source] if isinstance(source, str | os.PathLike) else source
    paths = [os.fspath(path) for path in sources]
    format = format or ("spmf" if ".spmf" in paths[0] else "lines")
    with running("reading", n_jobs=n_jobs, progress=progress) as job:
        db = Database._wrap(_core.readers.read_text(paths, job, format))
    db._recipe = {"format": format}
    return db
