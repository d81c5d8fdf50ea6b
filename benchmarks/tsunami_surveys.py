"""Scores of `train` on two real tsunami surveys that have no depths, beside the baseline.

Run `python -m benchmarks.tsunami_surveys`. It reads `../shared/real`.
"""

from collections.abc import Iterator
from pathlib import Path

from tsunami_core.evaluation.scoring import evaluate_recipe
from tsunami_core.models.card import Score
from tsunami_core.recipes import make_recipe
from tsunami_core.study import open_study
from tsunami_core.training.data import TrainingData

REAL_DIRECTORY = Path(__file__).resolve().parents[2] / "shared" / "real"
# The features that describe the buildings and walls between a building and the sea.
_SHIELDING_FEATURES = ("NShArea", "NSW", "WideShielding", "NearShielding", "BuiltBelt")
_HEADERS = (
    "Survey",
    "Model",
    "Shielding",
    "Held-out RPS",
    "Held-out hit rate",
    "Random RPS",
    "Random hit rate",
)


def load_surveys() -> dict[str, TrainingData]:
    noto, palu = REAL_DIRECTORY / "noto_2024", REAL_DIRECTORY / "palu_2018"
    noto_study = open_study(
        noto / "buildings.csv",
        extent=noto / "inundation.geojson",
        coastline=noto / "coastline.geojson",
    )
    palu_study = open_study(
        palu / "buildings.parquet", extent="all", coastline=palu / "coastline.geojson"
    )
    return {
        "Noto": noto_study.changed(states=("0", "1")).survey,
        "Palu": palu_study.changed(states=("no-damage", "major-damage", "destroyed")).survey,
    }


def format_scores(held_out: Score, random: Score | None, is_baseline: bool = False) -> list[str]:
    assert random is not None  # both surveys have locations
    return [
        text
        for score in (held_out, random)
        for text in (
            f"{score.baseline_rps if is_baseline else score.rps:.4f}",
            f"{score.baseline_hit_rate if is_baseline else score.hit_rate:.3f}",
        )
    ]


def iterate_rows(name: str, survey: TrainingData) -> Iterator[list[str]]:
    for kind in ("recommended", "extra-trees"):
        default = make_recipe(survey, kind)
        unshielded = [feature for feature in default.features if feature not in _SHIELDING_FEATURES]
        for label, recipe in (("yes", default), ("no", make_recipe(survey, kind, unshielded))):
            scores = evaluate_recipe(recipe, survey)
            yield [
                name,
                recipe.model_kind.label,
                label,
                *format_scores(scores.headline, scores.random),
            ]
    yield [name, "Class shares", "", *format_scores(scores.headline, scores.random, True)]


def main() -> None:
    print("|", " | ".join(_HEADERS), "|")
    print("|---" * len(_HEADERS) + "|")
    for name, survey in load_surveys().items():
        for row in iterate_rows(name, survey):
            print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
