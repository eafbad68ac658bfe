"""JSON as it is stored, and as `--json` prints it."""

import msgspec


def json_text(value: object) -> bytes:
    """Indented, with a newline at the end. NaN becomes null."""
    return msgspec.json.format(msgspec.json.encode(value)) + b"\n"
