"""Ways to steer along a route from what a plotter sends. Each gives the heading to steer."""

import math
import socket
from contextlib import contextmanager, suppress
from threading import Thread
from time import perf_counter

from msgspec.structs import replace

from hil.base.units import short_way
from hil.emulator.heading import HeadingAutopilot
from hil.trial.build import link_context
from hil.trial.emulator import emulator_gains
from hil.trial.load import load_config


def sent_heading(lookahead):
    return lambda state, dt: state.setpoint


def at_the_waypoint(lookahead):
    return lambda state, dt: state.leg.bearing_to_go


def integral_line_of_sight(lookahead):
    integral = 0.0

    def steer(state, dt):
        nonlocal integral
        aim = state.leg.cross_track + integral
        integral += (
            dt * 0.3 * state.speed * lookahead * state.leg.cross_track / (aim**2 + lookahead**2)
        )
        return state.leg.bearing - math.atan(aim / lookahead)

    return steer


def cross_track_pid(lookahead):
    integral = 0.0

    def steer(state, dt):
        nonlocal integral
        leg = state.leg
        rate = state.east_rate * math.cos(leg.bearing) - state.north_rate * math.sin(leg.bearing)
        wanted = leg.cross_track / lookahead + integral + 0.3 * rate / state.speed
        if abs(wanted) < 0.8:
            integral += dt * 0.25 * state.speed * leg.cross_track / lookahead**2
        return leg.bearing - max(-0.8, min(wanted, 0.8))

    return steer


def course_over_ground(lookahead):
    crab = 0.0

    def steer(state, dt):
        nonlocal crab
        drift = short_way(math.atan2(state.east_rate, state.north_rate) - state.heading)
        crab += (drift - crab) * dt * 2 * state.speed / lookahead
        return state.leg.bearing - math.atan(state.leg.cross_track / lookahead) - crab

    return steer


def with_heading_loop(design, layers, lookahead_share=1.0):
    """An `Autopilot` that has this design around the built-in heading law."""
    config = load_config(*layers)
    dt = 1 / config.loop.rate_hz
    helm = HeadingAutopilot(emulator_gains(config, dt), config.rudder, dt)
    steer = design(lookahead_share * config.route.lookahead_m)

    def autopilot(state):
        if not state.time:  # still connecting
            return {"rudder": 0.0}
        if state.leg:
            state.leg.bearing = state.setpoint
        return helm(replace(state, setpoint=steer(state, dt)))

    return autopilot


@contextmanager
def served(design, layers, lookahead_share=1.0):
    """The address of that autopilot, which knows only what comes over the link."""
    config = load_config({"loop": {"clock": "lockstep"}}, *layers)
    autopilot = with_heading_loop(design, layers, lookahead_share)
    side = config.link.device_side(link_context(config), autopilot)

    def serve():
        with suppress(OSError), listener.accept()[0] as peer:
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := peer.recv(4096):
                peer.sendall(side.receive(data, perf_counter()))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=serve, daemon=True).start()
        yield f"tcp://127.0.0.1:{listener.getsockname()[1]}"
