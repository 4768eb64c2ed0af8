"""Run every benchmark, or those named, each in a process of its own."""

import os
import platform
import subprocess
import sys
from pathlib import Path

known = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))
chosen = sys.argv[1:] or known
if unknown := set(chosen) - set(known):
    sys.exit(f"No benchmark is called {', '.join(sorted(unknown))}. Choose from: {', '.join(known)}.")

print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}", flush=True)
failed = [name for name in chosen if subprocess.call([sys.executable, "-m", f"benchmarks.bench_{name}"])]
sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)
