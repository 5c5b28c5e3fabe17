"""What every local page shares: it answers only itself, under a secret path."""

import secrets
from pathlib import Path

from flask import Flask, Response, abort, request, send_file
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from eyespy.common.errors import EyespyError

# Given outright, because the Windows registry can call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src 'self' data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guarded_app(token: str, page_folder: Path, command: str) -> Flask:
    """Return an application that serves a page's files under /token/, and faults as plain text."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=10_000)
    files = {path.name: path for path in page_folder.iterdir() if path.suffix in _TYPES}

    @app.before_request
    def admit() -> None:
        own = f"http://{request.host}"
        if request.headers.get("Origin", own) != own:
            abort(403, f"Only the {command} page itself may ask this.")
        if not secrets.compare_digest(request.path.split("/")[1].encode(), token.encode()):
            abort(
                403, f"This address is out of date. Open the one that 'eyespy {command}' printed."
            )

    @app.after_request
    def confine(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get(f"/{token}/")
    @app.get(f"/{token}/<name>")
    def page(name: str = "index.html") -> Response:
        path = files.get(name) or abort(404)
        return send_file(path, _TYPES[path.suffix])

    @app.errorhandler(HTTPException)
    def refused(fault: HTTPException) -> Response:
        return Response(fault.description, fault.code, mimetype="text/plain")

    @app.errorhandler(EyespyError)
    @app.errorhandler(ValidationError)
    def unusable(fault: Exception) -> Response:
        return Response(str(fault), 400, mimetype="text/plain")

    @app.errorhandler(OSError)
    def failed(fault: OSError) -> Response:
        text = (
            f"{fault.filename or 'The study folder'}: {fault.strerror}. Check that the disk is "
            "connected and has room, and that no other program has the file open."
        )
        return Response(text, 500, mimetype="text/plain")

    return app
