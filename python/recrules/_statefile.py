"""A maintainer's file: a line with the format, a line of JSON, the data, and the SHA-256 of all that."""

import glob
import hashlib
import json
import os
import re
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from recrules._files import StrPath, replacing
from recrules.errors import InputError

FORMAT = 1

_TITLE = b"recrules state "
_DIGEST_BYTES = 32


def pack(header: Mapping[str, Any], body: bytes) -> bytes:
    """The bytes of a file."""
    content = b"%s%d\n%s\n%s" % (_TITLE, FORMAT, json.dumps(header, ensure_ascii=False).encode(), body)
    return content + hashlib.sha256(content).digest()


def unpack(content: bytes, name: str) -> tuple[dict[str, Any], bytes]:
    """What `pack` was given."""
    title = re.match(rb"%s(\d{1,9})\n" % _TITLE, content)
    if not title:
        raise InputError(
            f"{name} is not a saved state, or is damaged; make one with `recrules patterns --state`"
        )
    if hashlib.sha256(memoryview(content)[:-_DIGEST_BYTES]).digest() != digest(content):
        raise InputError(
            f"{name} is damaged, as its checksum does not match; restore it, or mine the data again"
        )
    if int(title[1]) != FORMAT:
        raise InputError(f"{name} has format {int(title[1])}, and this recrules reads {FORMAT}; upgrade it")
    header, _, body = content[title.end() : -_DIGEST_BYTES].partition(b"\n")
    return json.loads(header), body


def digest(content: bytes) -> bytes:
    """What tells one version of a file from another."""
    return content[-_DIGEST_BYTES:]


def write(path: StrPath, content: bytes, expected: bytes | None) -> None:
    """Replace a file in one step, unless it no longer has the `expected` digest."""
    from filelock import FileLock

    target = Path(path).resolve()
    if not target.parent.is_dir() or (target.exists() and not target.is_file()):
        raise InputError(f"{os.fspath(path)!r} must name a file in a folder that exists")
    with FileLock(target.with_name(f".{target.name[:100]}.lock")):
        if expected is not None and target.exists() and _stored_digest(target) != expected:
            raise InputError(
                f"{path} has changed since it was read, and saving would lose that update; "
                "load it again and repeat yours"
            )
        # The draft of a process that was killed may hold data that has been deleted since.
        for draft in target.parent.glob(f".{glob.escape(target.name[:100])}.{'[0-9a-f]' * 8}.tmp"):
            draft.unlink(missing_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content)


def _stored_digest(path: Path) -> bytes:
    with path.open("rb") as stream:
        stream.seek(max(0, path.stat().st_size - _DIGEST_BYTES))
        return stream.read()


def scrubbed(recipe: Mapping[str, Any], events: Set[str]) -> dict[str, Any]:
    """A reader's recipe that names only these events. Others become digests where that works."""

    def hashed(name: str) -> str:
        return hashlib.sha256(name.encode()).hexdigest()

    def hidden(name: str) -> str:
        return name if name in events or name.startswith("sha256:") else f"sha256:{hashed(name)}"

    clean = json.loads(json.dumps(dict(recipe)))
    # From the last step back, `held` has the names from which one of the events can come.
    held = set(events)
    for step in reversed(clean.get("steps", ())):
        if "rename_events" in step:
            names = {old: new for old, new in step["rename_events"].items() if str(new) in held}
            held |= names.keys()
            step["rename_events"] = {hidden(old): new for old, new in names.items()}
        for kind in step.keys() & {"keep_events", "drop_events"}:
            step[kind] = list(map(hidden, step[kind]))
    if templates := clean.get("options", {}).get("templates"):
        gone = {name for name in templates["exact"] if name not in held}
        templates["rare"] = sorted({*templates["rare"], *(hashed(name)[:32] for name in gone)})
        templates["exact"] = [name for name in templates["exact"] if name not in gone]
        # A step that names a general template needs the reader to go on making it.
        named = {name for step in clean.get("steps", ()) for name in step.get("drop_events", ())}
        templates["general"] = [
            name for name in templates["general"] if name in held or hidden(name) in named
        ]
    return dict(clean)
