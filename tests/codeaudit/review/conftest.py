import pytest

from tests.codeaudit.drifted import FILES, Drifted
from tests.projects import write_files


@pytest.fixture
def project(tmp_path):
    return Drifted(write_files(tmp_path / "project", FILES))
