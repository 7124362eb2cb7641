from collections.abc import Sequence

from .database import Database
from .job import Job

def read_text(paths: Sequence[str], job: Job, format: str) -> Database: ...
