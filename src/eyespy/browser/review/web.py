"""The review page's web application."""

from pathlib import Path
from typing import Any

from flask import Flask, request

from eyespy.browser.guards import guarded_app
from eyespy.browser.review.desk import Desk, Submission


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

    @app.put(one_answer)
    def decide(session: str, trial: int, prompt: int) -> dict[str, Any]:
        desk.decide((session, trial, prompt), Submission.model_validate_json(request.get_data()))
        return {}

    return app
