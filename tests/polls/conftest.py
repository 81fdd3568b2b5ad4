from tests.io.conftest import server  # noqa: F401
