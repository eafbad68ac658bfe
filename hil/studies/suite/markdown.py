"""A suite as Markdown, for a CI job's summary or a pull request."""

import re

from hil.base.text import printable
from hil.studies.suite.result import Suite
from hil.studies.suite.words import remark

# An underscore inside a word is no markup, and measures' names are full of them.
_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$@]|(?<![^\W_])_|_(?![^\W_])")


def markdown(suite: Suite) -> str:
    lines = [f"## {_text(suite.name)}: {suite.verdict}", ""]
    lines += [f"- {_text(reason)}" for reason in suite.reasons]
    lines += [f"- {name.capitalize()}: {_text(text)}" for name, text in suite.rig.items()]
    lines += ["", "| Trial | Verdict | Why, or the nearest limit |", "| --- | --- | --- |"]
    for entry in suite.entries:
        outcome = entry.outcome if entry.outcome == "PASS" else f"**{entry.outcome}**"
        why = " ".join([remark(entry), *entry.notes])
        lines.append(f"| {_text(entry.name)} | {outcome} | {_text(why)} |")
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text))
