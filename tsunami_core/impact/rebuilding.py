"""The structure classes and Hazus types of `Intervention.rebuild_as`, and their replacement."""

from dataclasses import replace

import numpy as np
import pandas as pd

from tsunami_core.errors import check_choice
from tsunami_core.features.site import SiteFeatures
from tsunami_core.models.model import Model
from tsunami_core.models.parametric.curves import POOLED_CLASS
from tsunami_core.schema.taxonomy import (
    STRUCTURES,
    list_hazus_types,
    parse_hazus_type,
    parse_structure_class,
)


def _is_hazus(model: Model) -> bool:
    return model.curves is not None and model.curves.is_hazus


def list_model_structures(model: Model) -> list[str]:
    """The structures that `model` distinguishes. Hazus types include the height letter."""
    if model.curves:
        names = (name.split("_")[0] for name in model.curves.classes if name != POOLED_CLASS)
        return list(dict.fromkeys(names))
    return list(model.seen.categories.get("BS", ())) if model.seen else []


def list_rebuild_options(model: Model, site: SiteFeatures) -> list[str]:
    """The values of `rebuild_as` that the page offers."""
    if not _is_hazus(model):
        return list(STRUCTURES)
    floors = site.inventory.values.get("floors")
    if floors is not None and floors.notna().all():
        return list_hazus_types()
    # Without a storey count, only a type with a height letter selects a curve.
    return sorted({*list_hazus_types(), *list_model_structures(model)})


def resolve_structure(model: Model, rebuild_as: str) -> str:
    """The name that `model` uses for `rebuild_as`: "C2" is "RC" unless the model has the type."""
    model_structures = list_model_structures(model)
    if rebuild_as in model_structures:
        return rebuild_as
    if isinstance(rebuild_as, str) and (hazus_type := parse_hazus_type(rebuild_as)):
        return hazus_type if _is_hazus(model) else get_structure_class(hazus_type)
    choices = dict.fromkeys([*STRUCTURES, *list_hazus_types(), *model_structures])
    check_choice(rebuild_as, choices, "rebuild_as")
    return rebuild_as


def get_structure_class(structure: str) -> str:
    """The member of `STRUCTURES` that `structure` belongs to; else `structure` itself."""
    return parse_structure_class(structure) or structure


def has_structure(model: Model, structure: str) -> bool:
    """Whether `model` has `structure`, a result of `resolve_structure`."""
    return any(
        _matches_type(name, structure.partition("_")[0]) if _is_hazus(model) else name == structure
        for name in list_model_structures(model)
    )


def _matches_type(name: str, hazus_type: str) -> bool:
    """Whether `name` is `hazus_type`, with or without an added height letter."""
    return name in (hazus_type + letter for letter in ("", "L", "M", "H"))


def rebuild_structures(
    site: SiteFeatures, is_selected: np.ndarray, structure: str
) -> tuple[SiteFeatures, np.ndarray]:
    """The site with the selected buildings rebuilt as `structure`, and the mask of the changed."""
    classes, texts = site.get_labels("structure"), site.get_labels("structure_text")
    # The last entry is for the missing-value code -1.
    old_texts = [*texts.cat.categories, ""]
    codes = texts.cat.codes.to_numpy()
    if parse_hazus_type(structure):
        new_texts = [_replace_hazus_type(text, structure) for text in old_texts]
        has_structure_already = np.array(
            [parse_hazus_type(old) == new for old, new in zip(old_texts, new_texts, strict=True)]
        )[codes]
    else:
        new_texts = [structure] * len(old_texts)
        has_structure_already = ((classes == structure) | (texts == structure)).to_numpy()
    is_rebuilt = is_selected & ~has_structure_already

    values = site.inventory.values.copy(deep=False)
    new_classes = [get_structure_class(structure)] * len(old_texts)
    values["structure"] = _replace_labels(classes, is_rebuilt, new_classes, codes)
    values["structure_text"] = _replace_labels(texts, is_rebuilt, new_texts, codes)
    return replace(site, inventory=replace(site.inventory, values=values)), is_rebuilt


def _replace_hazus_type(text: str, hazus_code: str) -> str:
    """Replace the type in `text`. Its design level is preserved unless `hazus_code` has one.

    >>> _replace_hazus_type("W1-PC", "C2"), _replace_hazus_type("C2M", "C2_HC")
    ('C2_PC', 'C2M_HC')
    """
    old_type, _separator, old_level = (parse_hazus_type(text) or "").partition("_")
    new_type, _separator, new_level = hazus_code.partition("_")
    hazus_type = old_type if _matches_type(old_type, new_type) else new_type
    return "_".join(filter(None, (hazus_type, new_level or old_level)))


def _replace_labels(
    labels: pd.Series, is_replaced: np.ndarray, new_labels: list[str], indices: np.ndarray
) -> pd.Categorical:
    """`labels`, with `new_labels[indices]` where `is_replaced`."""
    categories = labels.cat.categories.union(pd.Index(new_labels).unique())
    old_codes = labels.cat.set_categories(categories).cat.codes
    new_codes = categories.get_indexer(pd.Index(new_labels))[indices]
    return pd.Categorical.from_codes(np.where(is_replaced, new_codes, old_codes), categories)
