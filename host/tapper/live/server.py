"""The web server. The page can fire a coil, so only the page itself, on this computer, is answered."""

import asyncio
import json
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocket, WebSocketDisconnect

from tapper.errors import TapperError
from tapper.live.feed import Feed

_LOOPBACK = "127.0.0.1"
_MAX_REQUEST_BYTES = 4096
_UNSUPPORTED_DATA = 1003
_HEADERS = [
    # In another site's frame, the page could be made to take a click or a key.
    ("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-cache"),
]


class _OwnPageOnly:
    """The Host check stops a foreign name that resolves to this computer; the Origin check, other pages."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app = app
        self._hosts = {f"{name}:{port}".removesuffix(":80") for name in (_LOOPBACK, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, is_socket = Headers(scope=scope), scope["type"] == "websocket"
        host, origin = headers.get("host"), headers.get("origin")
        if host in self._hosts and (origin == f"http://{host}" or (origin is None and not is_socket)):
            await self._app(scope, receive, send)
        elif is_socket:
            await WebSocket(scope, receive, send).close()
        else:
            await PlainTextResponse("Open the address that `tapper live` printed.", 403)(scope, receive, send)


def _application(feed: Feed, port: int) -> Starlette:
    async def converse(page: WebSocket) -> None:
        await page.accept()
        loop, outbox = asyncio.get_running_loop(), asyncio.Queue[str]()
        with feed.subscription(lambda text: loop.call_soon_threadsafe(outbox.put_nowait, text)):
            sender = asyncio.create_task(_send_all(page, outbox))
            try:
                async for request in page.iter_json():
                    if feed.on_request and isinstance(request, dict):
                        feed.on_request(request)
            except (json.JSONDecodeError, KeyError):  # the second is a binary frame
                await page.close(_UNSUPPORTED_DATA)
            finally:
                sender.cancel()

    files = StaticFiles(packages=[("tapper.live", "static")], html=True)
    return Starlette(
        routes=[WebSocketRoute("/feed", converse), Mount("/", files)],
        middleware=[Middleware(_OwnPageOnly, port)],
    )


async def _send_all(page: WebSocket, outbox: asyncio.Queue[str]) -> None:
    with suppress(WebSocketDisconnect):
        while True:
            await page.send_text(await outbox.get())


@contextmanager
def serving(feed: Feed, port: int) -> Iterator[str]:
    """Serves from another thread, and yields the page's address."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise TapperError(f"cannot listen on port {port} ({cause}); choose another with --port") from error
    with listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        port = listener.getsockname()[1]
        config = uvicorn.Config(
            _application(feed, port),
            lifespan="off",
            log_config=None,
            access_log=False,
            headers=_HEADERS,
            ws="websockets-sansio",
            ws_max_size=_MAX_REQUEST_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        config.load()
        server = uvicorn.Server(config)
        thread = Thread(target=server.run, args=([listener],), name="live page", daemon=True)
        thread.start()
        try:
            yield f"http://{_LOOPBACK}:{port}/"
        finally:
            server.should_exit = True
            thread.join()
