"""The HTTP servers of the UI and the reports, each in a thread and behind its guard."""

import errno
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn

from oncostrata._support.errors import refuse
from oncostrata.orchestration.addresses import HOST
from oncostrata.orchestration.guard import Guard


def listen(port: int, flag: str) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise refuse(f"Port {port} is in use", f"Stop what listens there, or choose another with {flag}") from None


@contextmanager
def serving(application: Guard, listener: socket.socket) -> Iterator[None]:
    """The socket stays open afterwards, and connections wait for the next server."""
    config = uvicorn.Config(
        application,
        interface="asgi3",
        lifespan="off",
        log_config=None,
        log_level="error",
        # Longer than nginx keeps an idle connection, or it could send a request on one that is being closed.
        timeout_keep_alive=90,
        timeout_graceful_shutdown=5,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=[[listener.dup()]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(timeout=10)
