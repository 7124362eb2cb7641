from typing import final

from .job import Job

@final
class Site:
    def __new__(cls, name: str, search: bytes, job: Job) -> Site: ...
    def work(
        self, task: tuple[list[int], list[int]], seconds: float, job: Job
    ) -> tuple[bytes, list[tuple[list[int], list[int]]]]: ...
