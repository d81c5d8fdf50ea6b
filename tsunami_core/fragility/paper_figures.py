"""The feature, values and feature set of each panel of Figs. 3–5 in Scorzini et al. 2024."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PaperFigure:
    feature: str
    values: tuple[float | str, ...]
    feature_set: str = "ID9"


# The values come from the paper's text. † For floors it says only "one, two, more".
PAPER_FIGURES = {
    "3a": PaperFigure("vsim", (0.1, 2.0, 10.0), "ID1"),
    "3b": PaperFigure("NShArea", (0.0, 0.5), "ID3"),
    "3c": PaperFigure("NDIArea", (0.0, 0.3), "ID4"),
    "4a": PaperFigure("CoastType", ("plain", "ria")),
    "4b": PaperFigure("Distance", (170.0, 950.0, 2600.0)),
    "5a": PaperFigure("BS", ("wood", "masonry", "steel", "RC")),
    "5b": PaperFigure("NF", (1.0, 2.0, 3.0)),
}
