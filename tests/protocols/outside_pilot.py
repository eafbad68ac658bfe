"""An NMEA pilot written from docs/nmea.md alone, on standard input and output, with one quirk."""

import os
import sys
import time
from functools import reduce
from operator import xor

QUIRK = sys.argv[1]


def say(body):
    check = "" if QUIRK == "no-checksum" else f"*{reduce(xor, body.encode()):02X}"
    os.write(1, f"${body}{check}\r\n".encode())


def answer(order, sequence):
    if QUIRK == "wrong-baud":
        os.write(1, b"\xf8\x80\x00\xe6\x98\xfe\x1e\x86" * 50)
    elif QUIRK == "feedback":
        say(f"IIRSA,{order:.1f},A,,V")
    else:
        say(f"AGROR,{-order if QUIRK == 'reversed' else order:.1f},A,,V,B")
        say(f"PHILA,{sequence}")


if QUIRK == "reboot":
    time.sleep(0.3)
    os.write(1, b"\xff\x00boot v1.2\r\nready\r\n")
latest = {}
for line in sys.stdin:
    fields = line.split("*")[0].split(",")
    latest[fields[0][3:]] = fields
    if fields[0] == "$PHILT":
        error = (float(latest["HTC"][10]) - float(latest["HDT"][1]) + 180) % 360 - 180
        answer(max(-35, min(35, 2 * error - 8 * float(latest["ROT"][1]) / 60)), fields[1])
