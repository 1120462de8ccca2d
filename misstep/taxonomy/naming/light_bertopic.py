"""BERTopic's class-based TF-IDF, without the seconds and the memory that torch takes to load.

BERTopic imports every optional back end that is installed, and is documented to work without them.
"""

import sys
import threading
import warnings
from functools import cache
from importlib.abc import MetaPathFinder
from typing import Any

OPTIONAL = {"torch", "transformers", "sentence_transformers", "openai", "litellm", "langchain"}


class _WithoutOptional(MetaPathFinder):
    """Makes the optional back ends look uninstalled, to the thread that made it only."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()

    def find_spec(self, name: str, *_: Any) -> None:
        if name in OPTIONAL and threading.get_ident() == self.thread:
            raise ModuleNotFoundError(name=name)


@cache
def class_tfidf_type() -> Any:
    """`ClassTfidfTransformer`. A program that imports BERTopic itself still gets all of it."""
    before, finder = set(sys.modules), _WithoutOptional()
    sys.meta_path.insert(0, finder)
    try:
        with warnings.catch_warnings():  # the import would mute the whole process's warnings
            from bertopic.vectorizers import ClassTfidfTransformer
    finally:
        sys.meta_path.remove(finder)
        for name in set(sys.modules) - before:  # the next import starts afresh
            if name.partition(".")[0] == "bertopic":
                del sys.modules[name]
    return ClassTfidfTransformer
