"""HTTP routes that serve the map library, and map tiles at unguessable URLs."""

import secrets
from collections.abc import Callable
from contextvars import copy_context
from importlib.metadata import distribution
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from tsunami_core.runtime.cache import Cache

_MAX_ZOOM = 20
_PYDECK = distribution("pydeck")
LIBRARY_URL = f"map-library/{_PYDECK.version}.js"
_resources: WeakValueDictionary[str, PublishedResource] = WeakValueDictionary()


class PublishedResource:
    """Serves `render(z, x, y)` under `url`.

    The registry holds a weak reference, so `url` is valid only while another object references
    the resource. A cache can evict it at any time, so the session that displays it must hold it.
    """

    def __init__(self, render: Callable[..., bytes]) -> None:
        key = secrets.token_urlsafe(16)
        cache = Cache(8)
        # Requests run in other threads, so capture the context that holds the session's language.
        context = copy_context()
        self.get = lambda *tile: cache.get_or_compute(
            tile, lambda: context.copy().run(render, *tile)
        )
        self.url = f"map-data/{key}"
        _resources[key] = self


def _serve_resource(request: Request) -> Response:
    path_params = request.path_params
    resource = _resources.get(path_params["key"])
    tile = [path_params[name] for name in "zxy"]
    if resource is None or not (tile[0] <= _MAX_ZOOM and max(tile[1:]) < 2 ** tile[0]):
        return Response(status_code=404)
    media_type = "image/png" if path_params["suffix"] == "png" else "application/json"
    return Response(
        resource.get(*tile),
        media_type=media_type,
        headers={"Cache-Control": "private, max-age=3600"},
    )


def _serve_library(_request: Request) -> Response:
    """deck.gl, as pydeck bundles it for offline use."""
    return FileResponse(
        str(_PYDECK.locate_file("pydeck/nbextension/static/index.js")),
        media_type="text/javascript",
        headers={"Cache-Control": "max-age=31536000, immutable"},
    )


# `base` matches any path prefix, for a reverse proxy that serves the dashboard under a subpath.
ROUTES = [
    Route("/{base:path}map-data/{key}/{z:int}/{x:int}/{y:int}.{suffix}", _serve_resource),
    Route("/{base:path}" + LIBRARY_URL, _serve_library),
]
