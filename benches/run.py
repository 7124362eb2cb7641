"""Run the benchmarks that are named, or all. The exit code is 1 if one misses a target."""

import sys
from importlib import import_module
from pathlib import Path

import harness

SUPPORT = {"harness", "run", "workloads"}

if __name__ == "__main__":
    for name in sys.argv[1:] or sorted({path.stem for path in Path(__file__).parent.glob("*.py")} - SUPPORT):
        print(f"\n## {name}", flush=True)
        import_module(name).main()
    sys.exit(f"\nmissed: {'; '.join(harness.missed)}" if harness.missed else 0)
