"""A comparison's causes as sentences."""

from hil.record.summary import Cause
from hil.report.measure_descriptions import title_of

_SENTENCES = {
    "trial-invalid": "{trial} is INVALID, so nothing can be said: {reason}",
    "different-tasks": "The trials have {difference}, so their measures and verdicts cannot be "
    "compared. Repeat A on the autopilot of B, with `{command}`.",
    "different-limits": "{failed} missed limits that {passed} was not held to: {titles}. "
    "Give both the same criteria.",
    "b-passes": "B is the better trial: A failed and B passed. So a measure that is worse in B "
    "counts as no regression.",
    "b-fails": "A is the better trial: B failed. {reason}",
    "b-ran-to-end": "B is the better trial: it ran to its end, and A stopped early.",
    "b-better": "B is the better trial: no measure got worse by more than its tolerance.",
    "a-better": "A is the better trial: no measure got better in B.",
    "mixed": "Neither trial is better everywhere: A is better in {a} of the measures, "
    "and B in {b}.",
    "same": "The trials are alike: no measure got better or worse by more than its tolerance.",
    "better-in": "B is better in: {titles}.",
    "worse-in": "B is worse in: {titles}.",
    "a-stopped-early": "A stopped early, so the measures are not compared.",
    "different-lengths": "Not compared, since the trials ran for different times: {titles}.",
    "both-failed": "Both trials failed their own criteria.",
}


def sentence(cause: Cause) -> str:
    titles = ", ".join(map(title_of, cause.figures.get("names", ())))
    return cause.text or _SENTENCES[cause.code].format(**cause.figures, titles=titles)
