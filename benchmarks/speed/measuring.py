"""Wall time and peak memory of one process. Linux and macOS only."""

import os
import subprocess
import sys
import time


def measure(module: str, *arguments: object, **environment: str) -> str:
    command, start = [sys.executable, "-m", module, *map(str, arguments)], time.perf_counter()
    process = subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(command)}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    return f"{time.perf_counter() - start:.1f} s, {peak:.2f} GB"
