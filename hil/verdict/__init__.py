"""Rows and an ending in; measures, criteria and a verdict out. Start at `judge`."""
