from tests.support.fixtures import demo_forest, study_of  # noqa: F401
