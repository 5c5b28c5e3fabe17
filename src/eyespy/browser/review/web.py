"""The review page's web application."""

from pathlib import Path
from typing import Any

from flask import Flask, Response, request

from eyespy.browser.guards import guarded_app
from eyespy.browser.review.desk import Desk
from eyespy.browser.review.submission import OvertakenError, Submission


def web_app(desk: Desk, token: str) -> Flask:
    """Return the application that serves ``desk`` under /token/."""
    app = guarded_app(token, Path(__file__).with_name("page"), "review")
    one_answer = f"/{token}/answers/<path:session>/<int:trial>/<int:prompt>"

    @app.get(f"/{token}/answers")
    def overview() -> dict[str, Any]:
        return desk.overview()

    @app.get(one_answer)
    def show(session: str, trial: int, prompt: int) -> dict[str, Any]:
        return desk.show((session, trial, prompt))

    @app.get(f"{one_answer}/words")
    def show_word(session: str, trial: int, prompt: int) -> dict[str, Any]:
        return desk.show_word((session, trial, prompt), request.args.get("word", type=int))

    @app.put(one_answer)
    @app.put(f"{one_answer}/words")
    def decide(session: str, trial: int, prompt: int) -> dict[str, Any]:
        sent = Submission.model_validate_json(request.get_data())
        return desk.decide((session, trial, prompt), sent, request.path.endswith("/words"))

    @app.errorhandler(OvertakenError)
    def overtaken(fault: OvertakenError) -> Response:
        return Response(str(fault), 409, mimetype="text/plain")

    return app
