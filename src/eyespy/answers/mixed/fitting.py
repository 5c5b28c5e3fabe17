"""Fitting linear and logistic mixed models, with the exact slope of the deviance to guide it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from eyespy.answers.mixed.effects import Equations, Floats, RandomEffects

_LEAST_VARIANCE, _MOST_VARIANCE = 1e-7, 1e6
_KNEE = 0.02
"""The search runs over log(variance + this): even steps for large variances, yet it reaches 0."""
_SETTLED, _LONGEST_STEP = 1e-5, 2
"""In log odds. A longer step can overshoot."""


@dataclass(frozen=True)
class Fit:
    estimates: Floats
    covariance: Floats
    sds: Floats
    """Of each of the random effects' components."""
    residual_sd: float
    """NaN for a logistic model."""


class _Regression:
    """Penalised weighted least squares for the random effects and the fixed ones together.

    ``ridge`` is the precision matrix of a normal prior on the fixed effects.
    """

    def __init__(
        self, effects: RandomEffects, a: Equations, fixed: Floats, weights: Floats, ridge: Floats
    ) -> None:
        self._effects, self.a, self._fixed = effects, a, fixed
        weighted = weights[:, None] * fixed
        mixed = a.sds[:, None] * (effects.transposed @ weighted)
        self.carried = a.solve(mixed)
        self.covariance = np.linalg.inv(fixed.T @ weighted + ridge - mixed.T @ self.carried)

    def solve(self, weighted_response: Floats, pull: Floats | float = 0) -> tuple[Floats, Floats]:
        """Return the random effects in units of their SD, and the fixed effects.

        ``pull`` is the prior's precision times its mean.
        """
        random = self.a.sds * (self._effects.transposed @ weighted_response)
        fixed = self._fixed.T @ weighted_response + pull
        estimates = self.covariance @ (fixed - self.carried.T @ random)
        return self.a.solve(random[:, None])[:, 0] - self.carried @ estimates, estimates

    def fitted(self, random: Floats, estimates: Floats) -> Floats:
        return np.asarray(self._effects.design @ (self.a.sds * random) + self._fixed @ estimates)


def _best_variances(deviance: Callable[[Floats], tuple[float, Floats]], n: int) -> Floats:
    def on_log_scale(logs: Floats) -> tuple[float, Floats]:
        value, slope = deviance(np.exp(logs) - _KNEE)
        return value, slope * np.exp(logs)

    bounds = [np.log(np.array([_LEAST_VARIANCE, _MOST_VARIANCE]) + _KNEE)] * n
    options = {"ftol": 1e-10, "gtol": 2e-3}
    start = np.full(n, np.log(0.2))
    found = optimize.minimize(
        on_log_scale, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return np.asarray(np.exp(found.x) - _KNEE)


def _sds(variances: Floats) -> Floats:
    return np.sqrt(np.where(variances > 2 * _LEAST_VARIANCE, variances, 0))


def fit_linear(response: Floats, fixed: Floats, effects: RandomEffects) -> Fit:
    """Fit by REML, as lme4's ``lmer``. ``fixed`` has full rank."""
    ones, no_ridge = np.ones(len(response)), np.zeros((fixed.shape[1],) * 2)
    products, freedom = effects.products(ones), len(response) - fixed.shape[1]
    least = 1e-12 * response.var()

    def solve(ratios: Floats) -> tuple[_Regression, Floats, Floats, float]:
        model = _Regression(effects, Equations(effects, products, ratios), fixed, ones, no_ridge)
        random, estimates = model.solve(response)
        residuals = response - model.fitted(random, estimates)
        variance = max((residuals @ residuals + random @ random) / freedom, least)
        return model, random, estimates, variance

    def deviance(ratios: Floats) -> tuple[float, Floats]:
        model, random, _, variance = solve(ratios)
        log_det = model.a.log_det - np.linalg.slogdet(model.covariance)[1]
        unsure = model.a.inverse()[0] + (model.carried @ model.covariance * model.carried).sum(1)
        slope = effects.by_component(1 - unsure - random**2 / variance) / ratios
        return float(log_det + freedom * np.log(variance)), slope

    ratios = _best_variances(deviance, len(effects.components))
    model, _, estimates, variance = solve(ratios)
    sd = float(np.sqrt(variance))
    return Fit(estimates, variance * model.covariance, sd * _sds(ratios), sd)


class Logistic:
    """Zeros and ones by the Laplace approximation, as lme4's ``glmer`` with ``nAGQ = 0``.

    ``ridge`` is the precision of a normal prior on each fixed effect.
    """

    def __init__(
        self, response: Floats, fixed: Floats, effects: RandomEffects, ridge: Floats
    ) -> None:
        self._response, self._fixed, self._effects = response, fixed, effects
        self._ridge = np.diag(ridge)
        # Each solution starts from the last.
        self._log_odds = np.full(len(response), special.logit(response.mean()))

    def fit(self) -> Fit:
        variances = _best_variances(self._deviance, len(self._effects.components))
        model, _, estimates = self._solve(variances, self._fixed, self._ridge)
        return Fit(estimates, model.covariance, _sds(variances), np.nan)

    def _solve(
        self,
        variances: Floats,
        fixed: Floats,
        ridge: Floats,
        offset: Floats | float = 0,
        pull: Floats | float = 0,
    ) -> tuple[_Regression, Floats, Floats]:
        effects = self._effects
        for _ in range(100):
            chance = special.expit(self._log_odds)
            weights = np.maximum(chance * (1 - chance), 1e-12)
            equations = Equations(effects, effects.products(weights), variances)
            model = _Regression(effects, equations, fixed, weights, ridge)
            random, estimates, moved = self._step(model, weights, offset, pull)
            if moved < _SETTLED:
                break
            # Steps with the same weights lead to the same place, and save most of the factorising.
            last = np.inf
            while _SETTLED < moved < min(last / 2, _LONGEST_STEP):
                last, moved = moved, self._step(model, weights, offset, pull)[2]
        return model, random, estimates

    def _step(
        self, model: _Regression, weights: Floats, offset: Floats | float, pull: Floats | float
    ) -> tuple[Floats, Floats, float]:
        """Move the log odds by one regression. Return its effects, and how far it pointed."""
        chance = special.expit(self._log_odds)
        working = weights * (self._log_odds - offset) + self._response - chance
        random, estimates = model.solve(working, pull)
        step = offset + model.fitted(random, estimates) - self._log_odds
        largest = float(np.abs(step).max())
        self._log_odds = self._log_odds + step / max(1, largest / _LONGEST_STEP)
        return random, estimates, largest

    def _misfit(self, model: _Regression, random: Floats, estimates: Floats) -> float:
        data = 2 * np.logaddexp(0, (1 - 2 * self._response) * self._log_odds).sum()
        prior = estimates @ self._ridge @ estimates
        return float(data + random @ random + prior + model.a.log_det)

    def _deviance(self, variances: Floats) -> tuple[float, Floats]:
        model, random, estimates = self._solve(variances, self._fixed, self._ridge)
        unsure, inverse = model.a.inverse()
        # The determinant also depends on the variances through the weights.
        chance = special.expit(self._log_odds)
        bend = chance * (1 - chance) * (1 - 2 * chance) * self._effects.quadratic_forms(inverse)
        through_weights = model.solve(bend)[0] * random
        slope = self._effects.by_component(1 - unsure - random**2 + through_weights) / variances
        return self._misfit(model, random, estimates), slope

    def profile(self, fit: Fit, contrast: Floats) -> Callable[[float], float]:
        """Return the root of the penalised likelihood ratio for any value of a contrast.

        The random effects keep their SDs. Unlike Wald's z, it stays large when a level has no
        errors at all.
        """
        variances = np.maximum(fit.sds**2, _LEAST_VARIANCE)
        pivot = int(np.abs(contrast).argmax())
        free = np.arange(len(contrast)) != pivot
        # The pivot's effect follows from the others and from the contrast's value.
        follows = np.eye(len(contrast))[:, free]
        follows[pivot] = -contrast[free] / contrast[pivot]
        fixed, ridge = self._fixed @ follows, follows.T @ self._ridge @ follows

        def misfit(value: float) -> float:
            forced = np.where(free, 0, value / contrast[pivot])
            offset, pull = self._fixed @ forced, -follows.T @ self._ridge @ forced
            model, random, estimates = self._solve(variances, fixed, ridge, offset, pull)
            return self._misfit(model, random, follows @ estimates + forced)

        least = misfit(float(contrast @ fit.estimates))
        return lambda value: float(np.sqrt(max(misfit(value) - least, 0)))
