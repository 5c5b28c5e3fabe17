"""Errors in the one-line result that the Host PC gives for its last validation or drift check.

SR Research does not document this line. It is not the EDF's wording: public programs read
'calibration_result: 0', and 'validation_result:' with three numbers an eye, the mean error first.
"""

import math
import re

_DECIMAL = re.compile(r"-?\d+\.\d+")


def validation_error_deg(result: str) -> float | None:
    """Return the worse eye's mean error; None unless the last thing done was a validation."""
    eyes = _by_eye(result) if result.lstrip().lower().startswith("validation") else []
    return max((eye[0] for eye in eyes), default=None)


def is_calibration(result: str) -> bool:
    """Tell whether the last thing done was a calibration, which no validation has followed."""
    return result.lstrip().lower().startswith("calibration")


def drift_error_deg(result: str, px_per_deg: float) -> float | None:
    """Return the worse eye's drift, whatever the wording; None if the numbers prove nothing.

    An eye's numbers count only if they are one offset twice: in degrees, then as x and y in pixels.
    """
    eyes = [] if "validation" in result.lower() else _by_eye(result)
    if all(
        math.isclose(deg, math.hypot(x_px, y_px) / px_per_deg, rel_tol=0.35, abs_tol=0.05)
        for deg, x_px, y_px in eyes
    ):
        return max((eye[0] for eye in eyes), default=None)
    return None


def _by_eye(result: str) -> list[list[float]]:
    numbers = [float(number) for number in _DECIMAL.findall(result)]
    starts = range(0, len(numbers), 3) if len(numbers) in (3, 6) else ()
    return [numbers[start : start + 3] for start in starts]
