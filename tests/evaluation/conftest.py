from tests.support.fixtures import demo_forest, make_study  # noqa: F401
