"""Fit a ship to logs of its steering, and write it as a config."""

from hil.studies.identify.study import Identified, identify

__all__ = ["Identified", "identify"]
