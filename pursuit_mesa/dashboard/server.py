"""Serving the dashboard."""

import errno
import os
import socket
from collections.abc import Callable

from pursuit_mesa.support.errors import PursuitError


def serve(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. `announce` is given the address once the page is ready."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise PursuitError(
                f"port {port} is in use, perhaps by another dashboard; choose another with --port"
            ) from None
        raise PursuitError(f"cannot listen on {host}, port {port}: {error.strerror}") from None

    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or every frame waits 40 ms for an ACK
    os.environ["SOLARA_APP"] = "pursuit_mesa.dashboard.page"
    import uvicorn
    from solara.server.starlette import app

    class Server(uvicorn.Server):
        async def startup(self, sockets: list[socket.socket] | None = None) -> None:
            await super().startup(sockets)
            announce(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")

        def handle_exit(self, sig: int, frame: object) -> None:
            os._exit(128 + sig)  # nothing is stored, so open tabs and background work need not be waited for

    Server(uvicorn.Config(app, log_level="critical", ws_per_message_deflate=False)).run([listener])
