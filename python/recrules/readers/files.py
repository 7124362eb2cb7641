"""From what the user names to a list of files."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from recrules.errors import InputError

_GZIP = b"\x1f\x8b"
_CHUNK = 1 << 20


class Files:
    """The files of one reading. A stream is copied to a temporary file, so that it can be read twice."""

    def __init__(self, source: object, cleanup: ExitStack) -> None:
        self._cleanup = cleanup
        self.streams: dict[str, str] = {}
        """The name of each stream, by the path of its copy."""
        many = isinstance(source, Iterable) and not (
            isinstance(source, str | bytes) or hasattr(source, "read")
        )
        sources = source if many and isinstance(source, Iterable) else [source]
        self.paths = [path for each in sources for path in self._expand(each)]
        if not self.paths:
            raise InputError("there is nothing to read; name at least one file")

    def _expand(self, source: Any) -> list[str]:
        if source == "-":
            return [self.copy(getattr(sys.stdin, "buffer", sys.stdin), "<stdin>")]
        if hasattr(source, "read"):
            return [self.copy(source, str(getattr(source, "name", "<stream>")))]
        if not isinstance(source, str | os.PathLike):
            raise InputError(
                f"read takes paths, not {source!r:.80}; for lists of events use recrules.Database"
            )
        name = os.path.expanduser(source)
        if os.path.isfile(name):
            return [name]
        if os.path.isdir(name):
            return _walk(name)
        if os.path.exists(name):
            with open(name, "rb") as pipe:
                return [self.copy(pipe, name)]
        import glob

        matches = sorted(glob.glob(name, recursive=True)) if "\0" not in name else []
        if not matches:
            raise InputError(f"there is no file {name!r:.300}; check the path")
        return list(
            dict.fromkeys(
                path for match in matches for path in (_walk(match) if os.path.isdir(match) else [match])
            )
        )

    def copy(self, stream: Any, name: str) -> str:
        """The path of a copy of a stream, which lasts until the reading ends."""
        import tempfile

        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="recrules-"))
        path = os.path.join(folder, f"stream.{suffix(name)}")
        with open(path, "wb") as copy:
            while chunk := stream.read(_CHUNK):
                copy.write(chunk.encode(errors="surrogateescape") if isinstance(chunk, str) else chunk)
        self.streams[path] = name
        return path

    def name(self, text: str) -> str:
        """A path, or a message, in which streams go by their own names."""
        for path, name in self.streams.items():
            text = text.replace(path, name)
        return text


@contextmanager
def opened(source: object) -> Iterator[Files]:
    """The files that a path, glob, folder, stream or `-`, or a list of them, stands for."""
    with ExitStack() as cleanup:
        files = Files(source, cleanup)
        try:
            yield files
        except InputError as error:
            raise InputError(files.name(str(error))) from None


def suffix(path: str) -> str:
    """The suffix before any `.gz`, in lower case and without its dot."""
    return os.path.splitext(path.lower().removesuffix(".gz"))[1][1:]


def is_gzip(path: str) -> bool:
    """Whether the file is compressed."""
    with open(path, "rb") as file:
        return file.read(2) == _GZIP


def _walk(folder: str) -> list[str]:
    """The files at any depth, in path order, but for hidden ones and the marks that Spark leaves."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    paths = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        paths += [os.path.join(parent, name) for name in names if not name.startswith((".", "_SUCCESS"))]
    if not paths:
        raise InputError(f"the folder {folder} holds no files")
    return sorted(paths)
