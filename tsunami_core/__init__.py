"""Estimate tsunami damage to buildings. Each name is imported on first use."""

lazy from tsunami_core.building_tables import prediction_table
lazy from tsunami_core.demo.generate import write_demo
lazy from tsunami_core.errors import InputError, Remedy
lazy from tsunami_core.evaluation.scorer import score_negative_rps
lazy from tsunami_core.evaluation.scoring import train
lazy from tsunami_core.features.feature import FeatureSettings
lazy from tsunami_core.fragility.curves import FragilityCurves, Population, fragility_curves
lazy from tsunami_core.impact.costs import Costs, published_ratios
lazy from tsunami_core.impact.interventions import Intervention
lazy from tsunami_core.impact.totals import Impact
lazy from tsunami_core.inspections.settings import InspectionSettings
lazy from tsunami_core.io.table import Reading
lazy from tsunami_core.models.card import Recipe
lazy from tsunami_core.models.model import Model
lazy from tsunami_core.models.model_file import model_bytes, read_model
lazy from tsunami_core.prediction.assumptions import Assumptions, StructureMix
lazy from tsunami_core.prediction.result import Prediction
lazy from tsunami_core.project.project_file import read_project, serialize_project
lazy from tsunami_core.project.settings import Project
lazy from tsunami_core.recipes import make_recipe
lazy from tsunami_core.resources import DATA
lazy from tsunami_core.study import Study, open_model, open_study
lazy from tsunami_core.training.classifier import DamageClassifier
lazy from tsunami_core.training.spatial_kfold import SpatialKFold

__version__ = "0.2.0.dev0"
__all__ = [
    "DATA",
    "Assumptions",
    "Costs",
    "DamageClassifier",
    "FeatureSettings",
    "FragilityCurves",
    "Impact",
    "InputError",
    "InspectionSettings",
    "Intervention",
    "Model",
    "Population",
    "Prediction",
    "Project",
    "Reading",
    "Recipe",
    "Remedy",
    "SpatialKFold",
    "StructureMix",
    "Study",
    "__version__",
    "fragility_curves",
    "make_recipe",
    "model_bytes",
    "open_model",
    "open_study",
    "prediction_table",
    "published_ratios",
    "read_model",
    "read_project",
    "score_negative_rps",
    "serialize_project",
    "train",
    "write_demo",
]
