"""The feature sets of Scorzini et al. 2024 and Vescovo et al. 2023."""

from tsunami_core.schema.intensity import DEPTH

_ID0 = (DEPTH, "BS", "NF", "Use", "FA", "Distance", "BOrient", "WDir", "CoastType")
_ID3 = (*_ID0, "NShArea", "NSW")
_ID5 = (*_ID3, "NDIArea")

SCORZINI_SETS = {
    "ID0": _ID0,
    "ID1": (*_ID0, "vsim"),
    "ID2": (*_ID0, "vc"),
    "ID3": _ID3,
    "ID4": (*_ID0, "NDIArea"),
    "ID5": _ID5,
    "ID6": (*_ID5, "vc"),
    "ID7": (*_ID3, "vsim"),
    "ID8": (*_ID0, "NDIArea", "vsim"),
    "ID9": (*_ID5, "vsim"),
    "ID10": ("hsim", *_ID5[1:], "vsim"),
}
FEATURE_SETS = SCORZINI_SETS | {
    "Vescovo": ("BS", DEPTH, "Elevation", "Density", "Distance", "WaterDistance"),
}

# Hit rates on the MLIT survey, from the text of Scorzini et al. 2024. It gives none for ID10.
PUBLISHED_HIT_RATES = {
    "ID0": 0.836,
    "ID1": 0.848,
    "ID2": 0.828,
    "ID3": 0.877,
    "ID4": 0.865,
    "ID5": 0.878,
    "ID6": 0.871,
    "ID7": 0.870,
    "ID8": 0.867,
    "ID9": 0.889,
}
