from tests.support.fixtures import demo_forest, make_study, uniform_prediction  # noqa: F401
