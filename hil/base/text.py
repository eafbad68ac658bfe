"""Make text from users and devices safe to print."""


def escape_bytes(data: bytes) -> str:
    """Printable ASCII, with everything else as a Python escape."""
    return data.decode("latin-1").encode("unicode_escape").decode("ascii")


def printable(text: str) -> str:
    """The text with control characters spelled out, so that none can drive a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
