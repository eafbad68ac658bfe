<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="1" failures="0" skipped="0" tests="1" time="3.816" timestamp="2026-12-31T04:40:25.018566+00:00" hostname="vm"><testcase classname="" name="tests.trial.test_own_clock" time="0.000"><error message="collection failure">ImportError while importing test module '/tmp/me/tests/trial/test_own_clock.py'.
Hint: make sure your test modules/packages have valid Python names.
Traceback:
tests/trial/test_own_clock.py:8: in &lt;module&gt;
    from hil.realtime.clock_check import ERRATIC, check_clock
E   ImportError: cannot import name 'ERRATIC' from 'hil.realtime.clock_check' (/tmp/me/hil/realtime/clock_check.py)</error></testcase></testsuite></testsuites>