"""Ways to run the `misstep` command from a test."""

import logging
import os
import subprocess
import sys
from unittest.mock import patch

from typer.testing import CliRunner, Result

from misstep.cli.app import app


def run(*arguments: object) -> Result:
    """Run it in this process, which is quick."""
    # The command configures logging, which would otherwise leak into later tests.
    with patch.multiple(logging.getLogger("misstep"), handlers=[], propagate=True, level=0):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def start(*arguments: object, **environment: str) -> subprocess.Popen[str]:
    return subprocess.Popen(
        [sys.executable, "-m", "misstep", *map(str, arguments)],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def run_process(*arguments: object, **environment: str) -> tuple[int, str, str]:
    """Run it in a process of its own, and return the exit code, stdout and stderr."""
    process = start(*arguments, **environment)
    out, errors = process.communicate()
    return process.returncode, out, errors
