"""Model comparison, and the experiment of Vescovo et al. 2023."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score, precision_score, recall_score

from tests.support.curves import SUPPASRI
from tsunami_core.errors import InputError
from tsunami_core.evaluation.candidates import Candidate, make_paper_candidates
from tsunami_core.evaluation.comparison import compare_models
from tsunami_core.models.library import load_curve_set
from tsunami_core.schema.scales import BINARY, MLIT, THREE_CLASSES, ScaleMapping

TRAINING_ZONES = ["Heron Inlet", "Willow Flats"]
TEST_ZONE = "Lantern Bay"
CLASS_METRICS = {"f1": f1_score, "precision": precision_score, "recall": recall_score}


@pytest.mark.parametrize(("scale", "candidate_count"), [(BINARY, 5), (THREE_CLASSES, 3)])
def test_experiment_scores_match_scikit_learn(demo, scale, candidate_count):
    survey = demo.survey
    candidates = make_paper_candidates(survey, scale)
    comparison = compare_models(survey, candidates, TRAINING_ZONES, TEST_ZONE, scale, seed_count=2)
    table, observed = comparison.build_table(), comparison.observed
    assert len(table) == candidate_count
    assert not table["has_seen_test_town"].any()
    assert table["seeds"].tolist() == [1, 2] * (candidate_count // 2) + [2]
    expected_rows = [row for row in survey.rows if demo.site.zones[row] == TEST_ZONE]
    assert list(comparison.rows) == expected_rows
    assert (observed == len(scale) - 1).sum() == (survey.codes[comparison.rows] >= 5).sum()
    for result, (_index, row) in zip(comparison.results, table.iterrows(), strict=True):
        for name, compute_metric in CLASS_METRICS.items():
            class_scores = [
                compute_metric(observed, states, average=None, zero_division=0)
                for states in result.states
            ]
            assert row[f"mean_{name}"] == pytest.approx(np.mean(class_scores))
            assert row[f"{name}_0"] == pytest.approx(np.mean(class_scores, axis=0)[0])
        hit_rates = [accuracy_score(observed, states) for states in result.states]
        assert row["hit_rate"] == pytest.approx(np.mean(hit_rates))
    assert table["model"][table["mean_f1"].idxmax()] in comparison.describe_verdict()


def test_verdict_names_the_model_with_the_lowest_totals_error(demo):
    candidates = make_paper_candidates(demo.survey, BINARY)
    comparison = compare_models(
        demo.survey, candidates, TRAINING_ZONES, TEST_ZONE, BINARY, seed_count=1
    )
    table = comparison.build_table().set_index("model")
    best_by_f1, best_by_totals = table["mean_f1"].idxmax(), table["totals_error"].idxmin()
    assert table["totals_error"][best_by_f1] > table["totals_error"][best_by_totals] + 0.02
    assert f"For totals, {best_by_totals} is closer" in comparison.describe_verdict()


def test_labels_of_the_test_zone_do_not_affect_the_forest(demo):
    survey = demo.survey
    codes = np.where(demo.site.zones == TEST_ZONE, 6, survey.codes)
    relabeled_survey = replace(survey, labels=replace(survey.labels, codes=codes))
    candidates = make_paper_candidates(survey, BINARY)[-1:]
    original, relabeled = (
        compare_models(variant, candidates, TRAINING_ZONES, TEST_ZONE, BINARY, seed_count=1)
        for variant in (survey, relabeled_survey)
    )
    assert (original.results[0].states == relabeled.results[0].states).all()


def test_verdict_reports_training_overlap_and_insignificant_differences(demo, demo_forest):
    def get_verdict(*candidates):
        comparison = compare_models(demo.survey, candidates, TRAINING_ZONES, TEST_ZONE, BINARY)
        return comparison.describe_verdict()

    verdict = get_verdict(Candidate(demo_forest), Candidate(SUPPASRI))
    assert "is best" in verdict
    assert "has seen the test town" in verdict
    assert "within the noise" in get_verdict(Candidate(SUPPASRI), Candidate(SUPPASRI))


def test_fort_myers_comparison_requires_an_explicit_scale_mapping(fort_myers):
    survey = fort_myers.survey
    candidates = make_paper_candidates(survey, BINARY)
    arguments = survey, candidates, ["Z01", "Z03", "Z06"], "Z04", BINARY
    with pytest.raises(InputError, match="State how"):
        compare_models(*arguments)
    mapping = ScaleMapping(survey.scale, BINARY, (0, 0, 0, 0, 0, 1, 1))
    comparison = compare_models(*arguments, [mapping], seed_count=2)
    assert len(comparison.results) == 5
    assert comparison.build_table()["mean_f1"].between(0.2, 0.95).all()
    assert (comparison.observed == (survey.codes[fort_myers.site.zones == "Z04"] >= 5)).all()


def test_model_without_a_scale_mapping_is_excluded_with_a_note(demo):
    candidates = [Candidate(SUPPASRI), Candidate(load_curve_set("etris-samoa-2009"))]
    comparison = compare_models(demo.survey, candidates, TRAINING_ZONES, TEST_ZONE, MLIT)
    assert len(comparison.results) == 1
    assert "ETRiS Samoa" in str(comparison.notes[0])
