"""Run every benchmark, or those named, each in a process of its own."""

import os
import platform
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.timing import duration, print_table

known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
chosen = sys.argv[1:] or known
if unknown := set(chosen) - set(known):
    sys.exit(f"No benchmark is called {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
failed, rows = [], []
for name in chosen:
    start = time.perf_counter()
    if subprocess.call([sys.executable, "-m", f"benchmarks.bench_{name}"]):
        failed.append(name)
    rows.append([name, duration(time.perf_counter() - start), "FAILED" if name in failed else "finished"])
    print("\nbench_{}: {}, {}".format(*rows[-1]), flush=True)
print_table("How long each benchmark ran", ["Benchmark", "Time", "Outcome"], rows)
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
