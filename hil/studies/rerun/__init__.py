"""Repeat a stored trial."""
