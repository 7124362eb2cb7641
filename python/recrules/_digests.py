"""Names that may hold a secret are stored as digests, which still tell when the same name comes again."""

import hashlib
from collections.abc import Iterable

from recrules._arguments import Label

_PREFIX = "sha256:"


def digest(event: Label) -> str:
    """What stands for `event` in a rule file."""
    return _PREFIX + hashlib.sha256(str(event).encode()).hexdigest()[:32]


def is_digest(name: Label) -> bool:
    """Whether `name` may stand for another."""
    return isinstance(name, str) and name.startswith(_PREFIX)


def revealed(names: tuple[Label, ...], events: Iterable[Label]) -> tuple[Label, ...]:
    """`names`, with those of `events` in place of their digests."""
    if not any(map(is_digest, names)):
        return names
    by_digest: dict[Label, Label] = {digest(event): event for event in events}
    return tuple(by_digest.get(name, name) for name in names)


def hidden(events: Iterable[Label], names: Iterable[Label]) -> frozenset[Label]:
    """The `events` whose digests are among `names`."""
    digests = set(filter(is_digest, names))
    return frozenset(event for event in events if digests and digest(event) in digests)


def unseen(events: Iterable[Label], known: Iterable[Label] | None) -> list[int]:
    """The places of the `events` that `known`, if given, has neither by name nor by digest."""
    if known is None:
        return []
    texts = set(map(str, known))
    return [at for at, event in enumerate(events) if str(event) not in texts and digest(event) not in texts]
