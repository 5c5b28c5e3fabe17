"""Using a session's sure answers to settle its unsure ones.

A speaker says each word many times, and much alike. The answers are clustered by how they sound,
seeded by the recogniser. Each is then predicted from all the others by ridge regression, which
learns what tells this session's words apart. The margin of that vote multiplies the recogniser's
odds. Among mixed speakers the margins are smaller, so less changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eyespy.speech.recognition.hearing import Hearing
from eyespy.speech.timing.spectra import Floats

Flags = NDArray[np.bool_]

_SURE, _FEWEST_SURE = 0.5, 8
_SMALLEST_CLUSTER = 4
_RIDGE = 0.5
_TENFOLD_MARGIN = 1 / 6  # each such margin of the vote multiplies the odds by ten
_HEARD = 0.04  # the least mean score of a cluster
_UNUSUAL_RIVAL, _UNUSUAL_SUPPORT = 0.2, 15

_FAMILIAR, _MEMBER, _SAME_VOICE = 0.2, 0.45, 0.65  # cosines to a cluster's centre
_LEANS, _OVERRULES = 0.15, 0.3  # margins of the vote


@dataclass(frozen=True)
class Recognition:
    answer: int
    """A position in the list of answers."""
    confidence: float
    familiar: bool = False
    """The sound resembles answers that this session holds."""


def settle(hearings: Sequence[Hearing], noise_like: Sequence[bool]) -> list[Recognition]:
    """Recognise each of one session's sounds. Noise-like ones vouch for no other."""
    own = np.array([hearing.confidence for hearing in hearings])
    # Where most of what is said is not on the list, a cluster may well be some other word.
    needed = max(_FEWEST_SURE, (len(hearings) - sum(noise_like)) / 4)
    if (own >= _SURE).sum() < needed or len(hearings[0].scores) < 2:
        return [Recognition(hearing.best, hearing.confidence) for hearing in hearings]

    scores, rows = np.array([hearing.scores for hearing in hearings]), np.arange(len(hearings))
    log_share = np.log((scores + 1e-4) / (scores.sum(axis=1, keepdims=True) + 0.01))
    weight, speech = np.minimum(1, scores.max(axis=1) / 0.3), np.logical_not(noise_like)
    likeness = _likeness(np.array([hearing.profile for hearing in hearings]))
    cosines, members = _cluster(likeness, log_share, weight, speech)
    votes, cluster = _vote(likeness, members, log_share, weight, speech)
    fit, margin = cosines[rows, cluster], votes[rows, cluster] - _best_other(votes, cluster)

    score, against = scores[rows, cluster], np.array([hearing.against for hearing in hearings])
    support = (score + 1e-4) / (score + _best_other(scores, cluster) + against)
    odds = support * 10 ** (margin / _TENFOLD_MARGIN)
    rival = np.array([hearing.rival for hearing in hearings])
    same = np.minimum(fit, np.median(fit)) > _SAME_VOICE  # in a session of one voice
    large = np.bincount(cluster, speech)[cluster] >= _SMALLEST_CLUSTER
    typical = large & _typical(cluster, score, support, rival, same)
    pooled = odds / (1 + odds) * (typical & (fit > _FAMILIAR))

    best = scores.argmax(axis=1)
    moved = (pooled > own) | ((cluster != best) & (margin > _OVERRULES))
    # The cluster of an answer that nobody gave is free to gather noises.
    known = np.bincount(best[(own >= _SURE) & (cluster == best)], minlength=scores.shape[1]) >= 3
    familiar = (known[cluster] & (fit > _FAMILIAR)) | (pooled >= _SURE)
    columns = np.where(moved, cluster, best), np.where(moved, pooled, own), familiar
    return list(map(Recognition, *(column.tolist() for column in columns)))


def _typical(
    cluster: NDArray[np.intp], score: Floats, support: Floats, rival: Floats, same: Flags
) -> Flags:
    """Tell which sounds the recogniser hears as it does their cluster, or are the ``same`` by ear.

    An accent makes all of a cluster sound like some other word, whereas a stray "tree" stands out.
    """
    typical = np.zeros(len(cluster), np.bool_)
    for members in (cluster == each for each in np.unique(cluster)):
        if score[members].mean() > _HEARD:
            supported = support > np.median(support[members]) / _UNUSUAL_SUPPORT
            unrivalled = rival < np.quantile(rival[members], 0.25) + _UNUSUAL_RIVAL
            typical |= members & (supported & unrivalled | same)
    return typical


def _likeness(profiles: Floats) -> Floats:
    """Return the cosine between each two sounds, once what they all share is taken away."""
    standard = (profiles - profiles.mean(axis=0)) / (profiles.std(axis=0) + 1e-6)
    unit = standard / (np.linalg.norm(standard, axis=1, keepdims=True) + 1e-6)
    likeness: Floats = unit @ unit.T
    np.fill_diagonal(likeness, 0)
    return likeness


def _cluster(
    likeness: Floats, log_share: Floats, weight: Floats, speech: Flags
) -> tuple[Floats, Floats]:
    """Run soft spherical k-means in which no sound counts towards its own cluster's centre.

    A sound of ``speech`` counts by its ``weight``, or in full once it lies close to a centre.
    Returns each sound's cosine to each centre, and how much it counts in each cluster.
    """
    members = np.exp(log_share)
    for _ in range(8):
        pull = likeness @ members
        squared_length = (members * (pull + members)).sum(axis=0) - members * (2 * pull + members)
        cosine = pull / np.sqrt(np.maximum(squared_length, 1e-6))
        counts = speech * np.maximum(weight, cosine.max(axis=1) > _MEMBER)
        members = _membership(cosine / 0.05, log_share) * counts[:, None]
    return cosine, members


def _vote(
    likeness: Floats, members: Floats, log_share: Floats, weight: Floats, speech: Flags
) -> tuple[Floats, NDArray[np.intp]]:
    """Predict each sound's membership from the others'. Returns the votes, and its cluster."""
    inverse = np.linalg.inv(likeness + (1 + _RIDGE) * np.eye(len(likeness)))
    leave_one_out = np.eye(len(likeness)) - inverse / np.diag(inverse)[:, None]
    for _ in range(2):
        votes = leave_one_out @ members
        counts = speech * np.maximum(weight, np.clip(2 * (votes.max(axis=1) - _LEANS), 0, 1))
        membership = _membership(votes / 0.1, log_share)
        members = membership * counts[:, None]
    return votes, membership.argmax(axis=1)


def _membership(by_sound: Floats, log_share: Floats) -> Floats:
    logit = by_sound + 0.5 * log_share
    odds = np.exp(logit - logit.max(axis=1, keepdims=True))
    membership: Floats = odds / odds.sum(axis=1, keepdims=True)
    return membership


def _best_other(values: Floats, taken: NDArray[np.intp]) -> Floats:
    """Return each row's highest value outside its column in ``taken``."""
    best: Floats = np.where(np.arange(values.shape[1]) == taken[:, None], -np.inf, values).max(1)
    return best
