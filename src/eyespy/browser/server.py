"""Serving a page on this computer alone."""

import secrets
import socket
from collections.abc import Callable

import waitress
from flask import Flask

from eyespy.common.errors import InputError


def listening(port: int) -> socket.socket:
    """Take a port on 127.0.0.1, or a free one for 0, before any slow work is done."""
    try:
        # Left to itself, waitress would share a port that is in use on Windows.
        return socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError):
        raise InputError(
            f"Port {port} is in use or not allowed. Choose another, or leave out --port."
        ) from None


def serve(
    listener: socket.socket, app_for: Callable[[str], Flask], ready: Callable[[str], object]
) -> None:
    """Serve until Ctrl+C. ``app_for`` is given a new secret, and ``ready`` the page's address."""
    token = secrets.token_urlsafe(16)
    server = waitress.create_server(app_for(token), sockets=[listener], threads=8)
    ready(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/")
    server.run()
