"""Record the traces that ship with recrules: `python examples/record_sample.py FOLDER`.

A small stock-keeping service works through a queue of jobs, on real files, locks and a SQLite database.
`sys.setprofile` notes its calls to the standard library, and SQLite reports each statement that it runs.
A job has up to three steps, and makes one trace. The first batch comes from `Service`, and like a test suite
it is full of bad input. The second comes from `Rewrite`, a later version with three bugs that only bad input
reaches. The jobs are drawn from a seed, so recording again gives the same files.
"""

import argparse
import contextlib
import logging
import shutil
import sqlite3
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from queue import Queue
from random import Random
from types import FrameType
from typing import Any, TypeAlias
from zipfile import ZipFile

EVENTS = {
    "Queue.get": "queue.get",
    "Queue.task_done": "queue.done",
    "Path.open": "file.open",
    "TextIOWrapper.read": "file.read",
    "TextIOWrapper.readline": "file.read",
    "TextIOWrapper.write": "file.write",
    "TextIOWrapper.close": "file.close",
    "connect": "db.connect",
    "Connection.close": "db.close",
    "RLock.acquire": "lock.acquire",
    "RLock.release": "lock.release",
    "mkdtemp": "tmpdir.create",
    "rmtree": "tmpdir.remove",
    "ZipFile.__init__": "zip.open",
    "ZipFile.write": "zip.write",
    "ZipFile.close": "zip.close",
    "Logger.warning": "log.warning",
}
"""The calls to record, by qualified name. SQL statements add `db.begin`, `db.insert` and so on."""

Step: TypeAlias = Callable[[], None]

PRODUCTS = ["bolt", "nut", "rivet", "screw", "washer"]
HEADER = "product,quantity\n"

log = logging.getLogger("stock")
log.addHandler(logging.NullHandler())


class Service:
    """Keeps a ledger of stock. It gives back everything that it takes, whatever goes wrong."""

    def __init__(self, folder: Path, on_statement: Callable[[str], None]) -> None:
        self.folder, self.on_statement = folder, on_statement
        self.jobs: Queue[list[Step]] = Queue()
        self.lock = threading.RLock()
        self.totals: dict[str, int] = {}  # a cache of the ledger, under the lock
        with closing(self.connect()) as db:
            db.execute("CREATE TABLE ledger (product TEXT, quantity INTEGER)")

    def connect(self) -> sqlite3.Connection:
        db = sqlite3.connect(self.folder / "stock.db")
        db.execute("PRAGMA synchronous = OFF")
        db.set_trace_callback(self.on_statement)
        return db

    def work(self) -> None:
        """Do every step of the next job."""
        for step in self.jobs.get():
            try:
                step()
            except (OSError, ValueError) as error:
                log.warning("step failed: %s", error)
        self.jobs.task_done()

    def receive(self, delivery: Path) -> None:
        """Enter a delivery note."""
        with closing(delivery.open()) as file:
            if file.readline() != HEADER:
                raise ValueError("not a delivery note")
            text = file.read()
        self.insert(text)

    def insert(self, text: str) -> None:
        """Add rows to the ledger, in one transaction."""
        with closing(self.connect()) as db:
            for line in text.splitlines():
                db.execute("INSERT INTO ledger VALUES (?, ?)", line.split(","))
            db.commit()

    def look_up(self, products: list[str]) -> None:
        """Bring the totals of some products into the cache."""
        for product in products:
            self.lock.acquire()
            try:
                if product not in self.totals:
                    self.totals[product] = self.total(product)
            except ValueError as error:
                log.warning("skipped: %s", error)
            finally:
                self.lock.release()

    def total(self, product: str) -> int:
        with closing(self.connect()) as db:
            [total] = db.execute("SELECT sum(quantity) FROM ledger WHERE product = ?", [product]).fetchone()
        if total is None:
            raise ValueError(f"no such product: {product}")
        return int(total)

    def rename(self, names: list[tuple[str, str]]) -> None:
        """Give products new names. An empty name ends the step, and the changes so far stand."""
        with closing(self.connect()) as db:
            for old, new in names:
                if not new:
                    log.warning("%s needs a name", old)
                    break
                db.execute("UPDATE ledger SET product = ? WHERE product = ?", [new, old])
            db.commit()

    def forget(self) -> None:
        """Empty the cache."""
        self.lock.acquire()
        self.totals.clear()
        self.lock.release()

    def report(self, path: Path, rows: int) -> None:
        """Write the newest rows of the ledger to a file."""
        with closing(self.connect()) as db:
            newest = db.execute("SELECT * FROM ledger ORDER BY rowid DESC LIMIT ?", [rows]).fetchall()
        with closing(path.open("w")) as file:
            for product, quantity in newest:
                file.write(f"{product},{quantity}\n")

    def back_up(self, paths: list[Path], with_index: bool) -> None:
        """Make an archive out of sight, then put it in place."""
        staging = Path(tempfile.mkdtemp(dir=self.folder))
        try:
            if with_index:
                with closing((staging / "index.txt").open("w")) as file:
                    file.write("\n".join(path.name for path in paths))
                paths = [*paths, staging / "index.txt"]
            with closing(ZipFile(staging / "backup.zip", "w")) as archive:
                for path in paths:
                    archive.write(path, path.name)
            (staging / "backup.zip").replace(self.folder / "backup.zip")
        finally:
            shutil.rmtree(staging)


class Rewrite(Service):
    """The same service after a careless change. Each bug is on a path that few jobs take."""

    def receive(self, delivery: Path) -> None:
        file = delivery.open()
        if file.readline() != HEADER:
            raise ValueError("not a delivery note")  # Bug: the file stays open.
        text = file.read()
        file.close()
        self.insert(text)

    def look_up(self, products: list[str]) -> None:
        for product in products:
            self.lock.acquire()
            try:
                if product not in self.totals:
                    self.totals[product] = self.total(product)
            except ValueError as error:
                log.warning("skipped: %s", error)
                continue  # Bug: the lock is still held.
            self.lock.release()

    def rename(self, names: list[tuple[str, str]]) -> None:
        with closing(self.connect()) as db:
            for old, new in names:
                if not new:
                    log.warning("%s needs a name", old)
                    return  # Bug: the changes so far are never committed.
                db.execute("UPDATE ledger SET product = ? WHERE product = ?", [new, old])
            db.commit()


def draw_step(service: Service, random: Random, bad_share: float) -> Step:
    """Something for the service to do. `bad_share` is the chance that its input is wrong."""
    folder, is_bad = service.folder, random.random() < bad_share
    products = random.sample(PRODUCTS, random.randint(1, 3))
    match random.choice(["receive", "sell", "look up", "rename", "report", "back up", "forget"]):
        case "receive":
            rows = "".join(f"{product},{random.randint(1, 99)}\n" for product in products)
            delivery = folder / f"delivery-{random.getrandbits(64):x}.csv"
            delivery.write_text(("" if is_bad else HEADER) + rows)
            return partial(service.receive, delivery)
        case "sell":
            return partial(service.insert, "".join(f"{product},-1\n" for product in products))
        case "look up":
            return partial(service.look_up, ["sprocket", *products[:2]] if is_bad else products)
        case "rename":
            names = [(product.upper(), product) for product in products]
            return partial(service.rename, [*names, ("nut", "")] if is_bad else names)
        case "report":
            return partial(service.report, folder / "report.csv", random.randint(0, 4))
        case "back up":
            files = random.sample(["stock.db", "delivery.csv"], random.randint(0, 2))
            paths = [folder / name for name in (["missing.csv"] if is_bad else files)]
            return partial(service.back_up, paths, with_index=random.random() < 0.5)
        case _:
            return service.forget


def record(version: type[Service], *, jobs: int, bad_share: float, seed: int) -> Iterator[list[str]]:
    """The trace of each job that this version of the service does."""
    trace: list[str] = []

    def on_statement(sql: str) -> None:
        trace.append(f"db.{sql.split()[0].lower()}")

    def on_call(frame: FrameType, kind: str, function: Any) -> None:
        if kind == "call":
            name, caller = frame.f_code.co_qualname, frame.f_back
        elif kind == "c_call":
            name, caller = function.__qualname__, frame
        else:
            return
        # The library also calls itself, as when a logger takes its own lock. That is not the service's doing.
        if name in EVENTS and caller and caller.f_code.co_filename in (__file__, contextlib.__file__):
            trace.append(EVENTS[name])

    random = Random(seed)
    with tempfile.TemporaryDirectory() as folder:
        service = version(Path(folder), on_statement)
        opening_stock = service.folder / "delivery.csv"
        opening_stock.write_text(HEADER + "".join(f"{product},100\n" for product in PRODUCTS))
        service.receive(opening_stock)
        for _ in range(jobs):
            service.jobs.put([draw_step(service, random, bad_share) for _ in range(random.randint(1, 3))])
            trace.clear()
            sys.setprofile(on_call)
            try:
                service.work()
            finally:
                sys.setprofile(None)
            yield trace.copy()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to write sample.txt and faulty_sample.txt")
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    batches = {
        "sample.txt": record(Service, jobs=500, bad_share=0.3, seed=4),
        "faulty_sample.txt": record(Rewrite, jobs=100, bad_share=0.04, seed=37),
    }
    for name, traces in batches.items():
        (folder / name).write_text("".join(" ".join(trace) + "\n" for trace in traces), newline="\n")


if __name__ == "__main__":
    main()
