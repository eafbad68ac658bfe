"""Finds out whether an autopilot keeps time by its own clock, which lockstep cannot serve.

After the trial's last row the bench goes on in lockstep with a made-up heading, and now and then
pauses in wall time. Ship time does not show a pause, so any effect of one is a clock's.

Each round repeats one input a few times, and pauses in one repeat, drawn at random. It is `own` if
that repeat stands out round after round. It is `ship` only if the orders repeat, pause or no pause:
a clock also makes orders erratic, and that can hide the pause's effect.
"""
