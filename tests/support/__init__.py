"""Helpers that several tests share."""

import shutil

import pytest


def require_tool(name):
    """The path of a system tool; the test skips without it."""
    return shutil.which(name) or pytest.skip(f"needs the system tool {name}")
