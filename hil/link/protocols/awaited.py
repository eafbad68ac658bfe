"""Lines that a criterion waits for."""

from hil.link.inbox import Inbox


def is_awaited(inbox: Inbox, line: bytes) -> bool:
    """Pass a good line to the inbox. Returns whether it was one of those."""
    before = sum(inbox.heard_counts.values())
    inbox.heard(line.decode("latin-1"))
    return sum(inbox.heard_counts.values()) > before
