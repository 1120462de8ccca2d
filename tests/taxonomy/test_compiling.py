"""The command compiles only what it calls, and gets what a full compilation would give."""

import subprocess
import sys

import numba
import numpy as np

from misstep.taxonomy.clustering import compiling
from misstep.taxonomy.clustering.layout import lay_out


def test_a_deferred_function_keeps_its_declared_types_and_can_be_called_by_others():
    njit = numba.njit
    with compiling.deferring_compilation():
        third = numba.njit("f4(f4)")(lambda x: x / 3)
        numba.njit("f4(f4)")(lambda x: x.no_such_attribute)  # this would fail to compile
        doubled = numba.njit(["f8(f8)"])(lambda x: 2 * third(x))
    assert numba.njit is njit
    assert doubled(1.0) == 2 * third(1.0) == 2 * float(np.float32(1 / 3))


def test_the_command_lays_rows_out_as_a_program_does(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(100, 8)).astype(np.float32)
    np.save(path := tmp_path / "vectors.npy", vectors)
    code = """
import sys, numpy
from misstep import process
from misstep.taxonomy.clustering.layout import lay_out
process.is_command = True
numpy.save(sys.argv[1], lay_out(numpy.load(sys.argv[1]), 0))
"""
    subprocess.run([sys.executable, "-c", code, path], check=True)
    assert np.array_equal(np.load(path), lay_out(vectors, 0))


def test_compiling_is_shown(caplog, monkeypatch):
    monkeypatch.setattr(compiling, "REPORT_SECONDS", 0)
    monkeypatch.setattr(compiling.log, "handlers", [caplog.handler])
    monkeypatch.setattr(compiling.log, "propagate", False)
    with caplog.at_level("INFO", compiling.__name__), compiling.watching_compilation():
        assert not caplog.messages
        assert numba.njit(lambda x: x + 1)(1) == 2
    assert caplog.messages[0].startswith("UMAP is compiling")
    assert caplog.messages[1:] == ["  functions compiled: 1"]
