"""Third-party map tiles. The browser requests them only after the user selects one."""

import os
from dataclasses import dataclass, replace

from tsunami_core.i18n.messages import N_


@dataclass(frozen=True)
class OnlineBackground:
    name: str
    label: str
    url: str  # a template with {z}, {x} and {y}
    credit: str


_DEFAULTS = (
    OnlineBackground(
        "street",
        N_("Streets (online)"),
        "https://tile.openstreetmap.org/{z}/{x}/{y}.png",
        "© OpenStreetMap contributors",
    ),
    OnlineBackground(
        "aerial",
        N_("Aerial (online)"),
        "https://server.arcgisonline.com/ArcGIS/rest/services/World_Imagery/MapServer/tile"
        "/{z}/{y}/{x}",
        "Powered by Esri. Source: Esri, Vantor, Earthstar Geographics, GIS User Community",
    ),
)


def list_online_backgrounds() -> list[OnlineBackground]:
    """The defaults, with the overrides in `TSUNAMI_DAMAGE_<NAME>_TILES` and `…_CREDIT`.

    An empty URL removes that background.
    """
    backgrounds = []
    for default in _DEFAULTS:
        prefix = f"TSUNAMI_DAMAGE_{default.name.upper()}"
        url = os.environ.get(f"{prefix}_TILES", default.url)
        credit = os.environ.get(f"{prefix}_CREDIT", default.credit if url == default.url else "")
        if url:
            backgrounds.append(replace(default, url=url, credit=credit))
    return backgrounds
