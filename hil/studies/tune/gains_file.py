"""Tuned gains as a config, under comments that set them beside the default rule's."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from hil.base.toml import to_toml
from hil.report.terminal import figure
from hil.studies.tune.corner_cases import TURNS_DEG, TuningFigures
from hil.studies.tune.search import Tuning


def gains_config(tuning: Tuning) -> str:
    head = "".join(f"# {line}".rstrip() + "\n" for line in _comments(tuning))
    return f"{head}\n{to_toml(tuning.config)}"


def _comments(tuning: Tuning) -> Iterator[str]:
    spread = [f"{key} from {low:.4g} to {high:.4g}" for key, (low, high) in tuning.spread.items()]
    yield "Gains for order = kp*e + ki*integral(e) - kd*r, in degrees and seconds."
    yield f"The worst is over {' and '.join(spread)}."
    yield ""
    yield f"{'':<28}{'tuned':>20}{'default rule':>20}"
    yield f"{'':<28}" + f"{'nominal':>10}{'worst':>10}" * 2
    proposals = tuning.tuned, tuning.rule
    for name in ("kp", "ki", "kd"):
        yield f"{name:<28}" + "".join(f"{getattr(p.gains, name):>10.3g}{'':10}" for p in proposals)
    columns = [_named(figures) for each in proposals for figures in (each.nominal, each.worst)]
    for name in columns[0]:
        values = [column[name] for column in columns]
        if any(value is not None for value in values):
            cells = (
                figure(None if value is None or math.isnan(value) else value) for value in values
            )
            yield f"{name:<28}" + "".join(f"{cell:>10}" for cell in cells)


def _named(figures: TuningFigures) -> dict[str, float | None]:
    steps = {
        f"{name}, {turn:g} deg turn": getattr(figures, name)[index]
        for index, turn in enumerate(TURNS_DEG)
        for name in ("overshoot_deg", "rise_s", "settling_s")
    }
    return asdict(figures.margins) | steps | {"helm_rms_deg": figures.helm_rms_deg}
