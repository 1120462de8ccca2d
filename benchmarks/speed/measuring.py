"""Wall time and peak memory of one process. Linux and macOS only."""

import os
import resource
import subprocess
import sys
import time


def measure(module: str, *arguments: object, **environment: str) -> str:
    """Through a small process of its own, as a child's peak memory starts from its parent's."""
    command = [sys.executable, __file__, sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.check_output(command, env=os.environ | environment, text=True).strip()


if __name__ == "__main__":
    start = time.perf_counter()
    subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"{seconds:.1f} s, {peak * (1 if sys.platform == 'darwin' else 1024) / 1e9:.2f} GB")
