import pytest


@pytest.fixture
def home(home):
    """A restore reads the store alone. A test that looks at the mirror calls `configure` again."""
    return home.configure(mirror=False)
