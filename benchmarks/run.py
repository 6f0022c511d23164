"""Runs groups of benchmarks, simprove beside its peers, and prints Markdown tables."""

from __future__ import annotations

import argparse
import dataclasses
import importlib
import os
from pathlib import Path

# Every comparison is of one thread with one thread, unless its row says otherwise.
for variable in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"]:
    os.environ[variable] = "1"
# These would tie NumPy to kernels for an older processor, which is unfair to the peers.
for variable in ["OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"]:
    os.environ.pop(variable, None)


def main() -> None:
    """Runs the groups named on the command line; each is a module with `rows()`."""
    groups = sorted(path.stem for path in (Path(__file__).parent / "groups").glob("[a-z]*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", nargs="*", help=f"any of {', '.join(groups)} (default: all)")
    for group in parser.parse_args().group or groups:
        if group not in groups:
            parser.error(f"unknown group {group}; use one of {', '.join(groups)}")
        print(f"\n## {group}\n\n| Work | simprove | Peer | Result | Target |")
        print("| --- " * 5 + "|")
        for row in importlib.import_module(f"groups.{group}").rows():
            print("| " + " | ".join(dataclasses.astuple(row)) + " |", flush=True)


if __name__ == "__main__":
    main()
