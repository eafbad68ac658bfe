"""Stability margins: from the rows of a probed trial to a frequency response, and its figures."""
