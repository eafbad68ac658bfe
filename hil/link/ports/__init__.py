"""Ports move bytes without blocking. A new kind is a module, and a branch in `opening`."""
