"""The cookie that identifies a browser as the owner of its projects."""

import hashlib
import re
import secrets

import streamlit as st
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE_NAME = "tsunami_damage_owner"
_MAX_AGE_S = 400 * 86_400  # the longest that browsers allow; every page load renews it


def _parse_secret(value: object) -> str | None:
    return value if isinstance(value, str) and re.fullmatch(r"[0-9a-f]{64}", value) else None


def has_owner_cookie() -> bool:
    return _parse_secret(st.context.cookies.get(_COOKIE_NAME)) is not None


def get_owner() -> str:
    """A digest of this browser's cookie. Without the cookie, the session is the owner."""
    if "owner" not in st.session_state:
        secret = _parse_secret(st.context.cookies.get(_COOKIE_NAME)) or secrets.token_hex(32)
        st.session_state["owner"] = hashlib.sha256(secret.encode()).hexdigest()
    return st.session_state["owner"]


class OwnerCookieMiddleware:
    """Sets the cookie with the page, so that the page's WebSocket sends it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope) if scope["type"] == "http" else None
        if request is None or "text/html" not in request.headers.get("accept", ""):
            return await self._app(scope, receive, send)
        cookie = Response()
        cookie.set_cookie(
            _COOKIE_NAME,
            _parse_secret(request.cookies.get(_COOKIE_NAME)) or secrets.token_hex(32),
            max_age=_MAX_AGE_S,
            httponly=True,
            secure=request.headers.get("x-forwarded-proto", request.url.scheme) == "https",
        )
        # A proxy that cached this response would give one cookie to every visitor.
        headers = [(b"set-cookie", cookie.headers["set-cookie"].encode())]
        headers.append((b"cache-control", b"private, no-cache"))

        async def send_with_cookie(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *headers]
            await send(message)

        return await self._app(scope, receive, send_with_cookie)
