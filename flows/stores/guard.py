"""Every server of ours refuses requests that a web page elsewhere has made the user's browser send.

Such a page either names its own `Origin`, or has pointed its own `Host` name at loopback.
"""

import re
from typing import Any

import uvicorn
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from flows.stores.home import LOOPBACK

OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")  # any port, as an SSH tunnel may have its own
KEEP_ALIVE_SECONDS = 300


def is_foreign(headers: Headers) -> bool:
    host = headers.get("host", "").lower()
    return not OWN_HOST.fullmatch(host) or headers.get("origin") not in (None, f"http://{host}")


def guarded_server(app: ASGIApp, **options: Any) -> uvicorn.Server:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        answer = app
        if scope["type"] != "lifespan" and is_foreign(Headers(scope=scope)):
            refusal = PlainTextResponse(f"This server answers only its own pages, at {LOOPBACK} or localhost.", 403)
            answer = refusal if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send)

    config = uvicorn.Config(guard, LOOPBACK, log_level="warning", timeout_keep_alive=KEEP_ALIVE_SECONDS, **options)
    return uvicorn.Server(config)
