"""Stands in for pypilot, from the facts of its interfaces. It shares no code with pypilot or `hil`.

Like pypilot it has no rudder servo: its motor speed follows the heading error and the yaw rate,
and goes out in bursts at full speed. Its arguments are lines of Python to run as it starts.
"""

import json
import math
import os
import select
import socket
import sys
import time
from pathlib import Path

import RTIMU

PERIOD_S, BURST_S = 0.05, 0.2

folder = Path.home() / ".pypilot"
values = {"ap.version": "pypilot 0.0", "ap.enabled": False, "ap.heading_command": 0}
values |= {"ap.heading": False, "servo.controller": "none", "imu.heading_offset": 90}
values |= {"servo.gain": 1, "P": 0.03, "D": 0.2}
for line in (folder / "pypilot.conf").read_text().splitlines():
    if not line.startswith("["):
        values[line.partition("=")[0]] = json.loads(line.partition("=")[2])
(folder / "pypilot.conf").write_text("overwritten=true\n")

server = socket.socket()
server.bind(("127.0.0.2", 23322))
server.listen()
for code in sys.argv[1:]:
    exec(code)


def crc(body):
    remainder = (int.from_bytes(body) ^ 0xFF0000) << 8
    for bit in range(31, 7, -1):
        remainder ^= (remainder >> bit & 1) * 0x131 << bit - 8
    return remainder


def send(code, value):
    body = bytes([code, value & 255, value >> 8])
    os.write(motor, body + bytes([crc(body)]))


settings = RTIMU.Settings("RTIMULib")
imu = RTIMU.RTIMU(settings)
assert imu.IMUInit() and settings.IMUType
motor = os.open(json.loads((folder / "servodevice").read_text())[0], os.O_RDWR | os.O_NONBLOCK)
os.write(motor, b"\xff" * 4)
client = server.accept()[0]
client.sendall(b'values={"servo.gain": {"min": -10, "max": 10}}\n')
unread, told, owed, speed, rate, last = b"", {}, 0.0, 0, 0.0, time.monotonic()
while True:
    if select.select([client], [], [], 0)[0]:
        *lines, unread = (unread + client.recv(4096)).split(b"\n")
        for line in lines:
            name, _, value = line.decode().partition("=")
            if name in values:
                values[name] = json.loads(value)
            elif name != "watch":
                client.sendall(f"error=invalid unknown value: {name}\n".encode())
    if imu.IMURead():
        data = imu.getIMUData()
        w, _, _, z = data["fusionQPose"]
        heading = math.degrees(2 * math.atan2(z, w)) + values["imu.heading_offset"]
        values["ap.heading"], rate = heading % 360, math.degrees(data["gyro"][2])
    if select.select([motor], [], [], 0)[0]:
        data = os.read(motor, 4096)
        if any(data[at] == 0x8F and data[at + 1] & 1 for at in range(0, len(data), 4)):
            values["servo.controller"] = "arduino"
    dt, last = time.monotonic() - last, time.monotonic()
    if values["ap.enabled"]:
        error = (values["ap.heading"] - values["ap.heading_command"] + 180) % 360 - 180
        to_port = values["servo.gain"] * (values["P"] * error + values["D"] * rate)
        owed = min(max(owed + (to_port - speed) * dt, -2 * BURST_S), 2 * BURST_S)
        speed = math.copysign(1, owed) if abs(owed) > BURST_S or owed * speed > 0 else 0
        send(0xC7, round(1000 + 1000 * speed))
    else:
        send(0x68, 0)
    for name, value in values.items():
        if name not in told or told[name] != value:
            client.sendall(f"{name}={json.dumps(value)}\n".encode())
    told = dict(values)
    time.sleep(PERIOD_S)
