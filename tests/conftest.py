import pytest

pytest.register_assert_rewrite("harness", "client")

from harness import Project  # noqa: E402


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def bare(tmp_path):
    """A folder in which `init` has not run."""
    return Project(tmp_path, init=False)


@pytest.fixture
def report(project):
    """A project with the monthly-report contract."""
    project.contract()
    return project
