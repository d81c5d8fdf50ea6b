"""An HTTP route that streams the frames of a slider, so that no script run waits for them."""

import json
import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import copy_context
from typing import Any
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from tsunami_core.errors import InputError

_batches: WeakValueDictionary[str, FrameBatch] = WeakValueDictionary()


class FrameBatch:
    """Serves `make_frame(index)` for each index below `frame_count`, at an unguessable `url`.

    `url` is valid while another object references the batch. `inputs` identifies its content.
    """

    def __init__(
        self, inputs: object, make_frame: Callable[[int], dict[str, Any]], frame_count: int
    ) -> None:
        self.inputs = inputs
        self._make_frame = make_frame
        self._frame_count = frame_count
        self._context = copy_context()  # holds the session's language
        key = secrets.token_urlsafe(16)
        self.url = f"curve-frames/{key}"
        _batches[key] = self

    def iterate_lines(self, start_index: int) -> Iterator[str]:
        """One line of JSON for each frame: those next to `start_index`, then coarse to fine."""

        def get_priority(index: int) -> tuple[bool, int, int]:
            distance = abs(index - start_index)
            return distance > 2, -(distance & -distance), distance

        for index in sorted(range(self._frame_count), key=get_priority):
            # The page shows the error if the slider is released at this index.
            with suppress(InputError):
                frame = self._context.copy().run(self._make_frame, index)
                yield json.dumps({"index": index} | frame, separators=(",", ":")) + "\n"


def _stream_frames(request: Request) -> Response:
    batch = _batches.get(request.path_params["key"])
    if batch is None:
        return Response(status_code=404)
    # Starlette stops the iteration when the browser aborts the request. The headers keep the
    # compression middleware and reverse proxies from buffering the lines.
    return StreamingResponse(
        batch.iterate_lines(request.path_params["start_index"]),
        media_type="application/x-ndjson",
        headers={
            "Cache-Control": "no-store",
            "Content-Encoding": "identity",
            "X-Accel-Buffering": "no",
        },
    )


# `base` matches any path prefix, for a reverse proxy that serves the dashboard under a subpath.
ROUTES = [Route("/{base:path}curve-frames/{key}/{start_index:int}", _stream_frames)]
