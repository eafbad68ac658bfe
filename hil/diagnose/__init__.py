"""Finds what is wrong with a wiring or with this computer, before a trial is lost to it."""
