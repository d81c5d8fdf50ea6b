from tests.support.fixtures import make_study  # noqa: F401
