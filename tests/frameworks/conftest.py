"""Tests in this folder run the real frameworks, in a Python of their own. All of them are slow."""

from pathlib import Path

import pytest

from tests.frameworks.environment import frameworks_python, variables
from tests.lab import Lab


def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def lab_with():
    """lab_with("xgboost") is a `tests.lab.Lab` whose scripts find those modules imported already."""
    return lambda *modules: Lab(str(frameworks_python()), modules, tuple(variables().items()))
