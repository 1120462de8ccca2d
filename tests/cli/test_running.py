"""Prefect is imported only if one of its sources of settings is in use."""

import pytest

from misstep.cli import running


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        (".env", b"PREFECT_API_URL=http://127.0.0.1:1/api", True),
        (".env", b"# PREFECT_API_URL=\nOTHER=1", False),
        (".env", b"NAME=\xe9", False),
        ("pyproject.toml", b'[tool]\nprefect.api.url = "http://127.0.0.1:1/api"', True),
        ("pyproject.toml", b"# [tool.prefect]\n[tool.ruff]", False),
        ("pyproject.toml", b"[broken", False),
        ("prefect.toml", b"", True),
        ("profiles.toml", b"", True),
    ],
)
def test_prefects_sources_of_settings(name, content, expected, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    assert not running._has_prefect_settings()
    (tmp_path / name).write_bytes(content)
    assert running._has_prefect_settings() == expected
