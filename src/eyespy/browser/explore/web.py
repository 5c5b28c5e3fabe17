"""The explorer's web application."""

import io
import threading
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from pydantic import ValidationError

from eyespy.browser.explore.cells import Json
from eyespy.browser.explore.explorer import Explorer, Proposal
from eyespy.browser.guards import guarded_app
from eyespy.common.errors import InputError
from eyespy.gaze.maps import Indices
from eyespy.pipeline.cache import Replaced

_FIGURES = "<any(overlay, count, duration):kind>.<any(png, svg, pdf):image_format>"


def web_app(explorer: Explorer, token: str) -> Flask:
    """Return the application that serves ``explorer`` under /token/."""
    app = guarded_app(token, Path(__file__).with_name("page"), "explore")
    app.config.update(MAX_CONTENT_LENGTH=100_000)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    turn = threading.Lock()

    def route(path: str, method: str = "GET") -> Callable[[Callable[..., Any]], object]:
        def add(view: Callable[..., Any]) -> object:
            @wraps(view)
            def in_turn(**parts: str) -> Any:
                with turn:
                    try:
                        return view(**parts)
                    except Replaced:  # as after a review or a new setting, and 'eyespy analyze'
                        explorer.forget()
                        return view(**parts)

            return app.route(f"/{token}/api/{path}", methods=[method])(in_turn)

        return add

    def tests(name: str = "where") -> list[str]:
        return request.args.getlist(name)

    def listed() -> Indices:
        at = request.args.getlist("at", float)
        if len(at) not in (0, 2):
            abort(400, "A place on a map needs an x and a y.")
        return explorer.rows(tests(), request.args.get("sort", ""), tests("near"), at)

    @route("study")
    def study() -> Json:
        return explorer.overview()

    @route("trials")
    def trials() -> Json:
        return explorer.now.listing.page(listed(), max(request.args.get("first", 0, int), 0))

    @route("trials/menu")
    def trials_menu() -> Json:
        return explorer.now.listing.menu(request.args["column"])

    @route("trial")
    def trial() -> Json:
        return explorer.trial(request.args["id"], listed())

    @route("trial/picture/<int:number>")
    def picture(number: int) -> Response:
        replays, trial, _ = explorer.find(request.args["id"])
        return Response(replays.picture(trial, number), mimetype="image/png")

    @route("trial/sound")
    def sound() -> Response:
        replays, trial, _ = explorer.find(request.args["id"])
        return Response(replays.wav(trial), mimetype="audio/wav")

    @route("maps")
    def maps() -> Json:
        return explorer.maps.overview

    @route("maps/menu")
    def maps_menu() -> Json:
        return explorer.maps.menu(request.args["column"])

    @route("map")
    def one_map() -> Json:
        return explorer.maps.show(tuple(tests()))

    @route("map/difference")
    def difference() -> Json:
        return explorer.maps.difference(tests(), tests("versus"))

    @route(f"map/{_FIGURES}")
    def figure(kind: str, image_format: str) -> Response:
        name, content = explorer.maps.figure(tests(), kind, image_format)
        return send_file(io.BytesIO(content), as_attachment=True, download_name=name)

    @route("batch", "POST")
    def batch() -> Json:
        return explorer.maps.add_to_batch(tests())

    @route("decisions")
    def decisions() -> list[Json]:
        return explorer.decisions()

    @route("decisions", "POST")
    def decide() -> Json:
        try:
            proposal = Proposal.model_validate_json(request.get_data())
        except ValidationError as faults:
            fault = faults.errors()[0]
            where = next((part for part in fault["loc"][::-1] if isinstance(part, str)), "request")
            why = fault["msg"].removeprefix("Value error, ")
            raise InputError(f"Not saved. Check the {where}: {why}.") from None
        return explorer.decide(proposal)

    return app
