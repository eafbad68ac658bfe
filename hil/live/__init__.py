"""The page from which a person watches and steers a running trial. Start at `serve`."""

from hil.live.server import serve

__all__ = ["serve"]
