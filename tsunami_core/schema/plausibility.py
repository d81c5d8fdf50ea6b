"""Checks for missing-value codes and for magnitudes that suggest a non-SI unit."""

import numpy as np

from tsunami_core.errors import InputError, Remedy
from tsunami_core.i18n.messages import _
from tsunami_core.schema.intensity import INTENSITY_ROLES
from tsunami_core.schema.roles import ROLES
from tsunami_core.schema.units import list_common_units

# Larger values are so rare in SI units that a column with no stated unit is probably not in SI.
PLAUSIBLE_MAXIMA = {role: m.plausible_max for role, m in INTENSITY_ROLES.items() if m.plausible_max}
# Missing-value codes. A positive one is a code only for a quantity that can hardly reach it.
_SENTINELS = (
    *(-99999, -32768, -32767, -9999, -999.9, -999, -99.9, -99),
    *(99, 99.9, 99.99, 999, 999.9, 9999, 32767, 65535, 99999),
)


def is_sentinel(
    values: np.ndarray, max_value: float = np.inf, include_all_high_codes: bool = False
) -> np.ndarray:
    """Mask missing-value codes. By default, a positive code must exceed 0.9 × `max_value`.

    >>> is_sentinel(np.array([-9999, -99.004, 99, 3e38])).tolist()
    [True, False, False, True]
    """
    codes = [
        code for code in _SENTINELS if code < 0 or include_all_high_codes or code > 0.9 * max_value
    ]
    with np.errstate(over="ignore"):  # single precision, since rasters store 999.9 in it
        values = np.asarray(values).astype(np.float32)
    return np.isin(values, np.array(codes, np.float32)) | (np.abs(values) > 1e30)


def check_magnitude(values: np.ndarray, role: str, name: str) -> None:
    """Raise an `InputError` if `values` with no stated unit look non-SI or sign-inverted."""
    positive = values[values > 0]
    if len(positive) == 0 and len(np.unique(values[values < 0])) > 2:
        raise InputError(
            _(
                "'{name}' is never above zero, so it may be the depth of the sea, or measured "
                "downwards. Give the water's depth or speed above ground, as positive numbers.",
                name=name,
            )
        )
    max_outlier_count = max(0.01 * len(positive), 1 if len(positive) > 3 else 0)
    if (positive > PLAUSIBLE_MAXIMA[role]).sum() > max_outlier_count:
        choices = list_common_units(ROLES[role].dimension)
        raise InputError(
            _(
                "'{name}' reaches {top}, which is too much for {role} in {unit}. Say which unit "
                "it is in.",
                name=name,
                top=f"{positive.max():g}",
                role=_(ROLES[role].label).lower(),
                unit=choices[0],
            ),
            Remedy("units", role),
            choices=choices,
        )
