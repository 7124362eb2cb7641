from collections.abc import Callable
from typing import final

@final
class Job:
    def __new__(
        cls,
        threads: int,
        timeout: float | None,
        max_memory: int | None,
        report: Callable[[float, int, int], None],
    ) -> Job: ...
    @property
    def threads(self) -> int: ...
    @property
    def max_memory(self) -> int: ...
    def checkpoint(self, found: int, memory: int) -> None: ...
    def cancel(self) -> None: ...

def cores() -> int: ...
