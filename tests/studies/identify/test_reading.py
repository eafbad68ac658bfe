import math
import struct
from datetime import datetime, timedelta
from functools import reduce

import numpy as np
import pytest

from hil.base.errors import UsageError
from hil.studies.identify.logs.column import LogOptions
from hil.studies.identify.logs.reading import read
from tests.support.voyages import voyage, zigzag

TIME, HEADING, RUDDER, RATE = LOG = voyage(zigzag(), duration_s=100, dt=0.25, noise_deg=0.01)
HEADER = "time [s],heading [deg],rudder [deg],yaw rate [deg/s]"
MIDNIGHT = datetime(2025, 6, 15, 23, 59, 30)


def table(header=HEADER, row="{t:.2f},{h:.3f},{d:.3f},{r:.3f}"):
    lines = [header] if header else []
    for t, h, d, r in LOG.T.tolist():
        radians = {"hr": (np.radians(h) + np.pi) % (2 * np.pi) - np.pi, "dr": np.radians(d)}
        times = {"at": MIDNIGHT + timedelta(seconds=t), "ms": round(t * 1000)}
        times["day"] = 46085.4 + t / 86400
        lines.append(row.format(t=t, h=h % 360, d=d, r=r, rot=r * 60, **radians, **times))
    return "\n".join(lines) + "\n"


def sentence(body, start="$"):
    return f"{start}{body}*{reduce(lambda total, c: total ^ ord(c), body, 0):02X}"


def nmea(heading="HEHDT,{:.3f},T", rmc=False, tag=None):
    lines = []
    for t, h, d, r in LOG.T.tolist():
        if rmc and t % 1 == 0:
            at = MIDNIGHT + timedelta(seconds=t)
            lines.append(sentence(f"GPRMC,{at:%H%M%S}.00,A,5430.0,N,01015.0,E,12.0,1.0,150625,,,A"))
        block = sentence(f"s:gyro,c:{tag(t)}", "\\") + "\\" if tag else ""
        bodies = f"IIRSA,{d:.3f},A,,V", heading.format(h % 360), f"TIROT,{r * 60:.2f},A"
        lines += [block + sentence(body) for body in bodies]
    return "\r\n".join(lines) + "\r\n"


@pytest.fixture
def source(tmp_path):
    def read_text(text, **choices):
        path = tmp_path / "log.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read(path, "log", LogOptions(**choices))

    return read_text


def assert_is_the_log(source, with_rate=True):
    (part,) = source.run.stretches
    assert len(part.time) >= len(TIME) - 8
    turned = np.degrees(part.heading) - np.interp(part.time, TIME, HEADING)
    assert np.abs((turned + 180) % 360 - 180).max() < 0.05
    assert np.degrees(part.rudder) == pytest.approx(np.interp(part.time, TIME, RUDDER), abs=0.05)
    if with_rate:
        assert np.degrees(part.yaw_rate) == pytest.approx(
            np.interp(part.time, TIME, RATE), abs=0.02
        )


def with_rows(change):
    header, *rows = table().splitlines()
    return "\n".join([header, *change(rows)])


def full_width(text):
    return text.translate({code: code + 0xFEE0 for code in range(0x21, 0x7F) if chr(code) != ","})


def test_a_first_row_in_full_width_digits_is_kept(source):
    text = with_rows(lambda rows: [full_width("-0.25,0.5,-0.1,-0.1"), *rows])
    assert source(text).window_s[0] == -0.25


TABLES = {
    "clean": table(),
    "full-width characters": full_width(table()),
    "BOM and CRLF": "\ufeff" + table().replace("\n", "\r\n"),
    "decimal commas": table().replace(",", ";").replace(".", ","),
    "quoted decimal commas": table(row='"{t}","{h}","{d}","{r}"').replace(".", ","),
    "tabs": table().replace(",", "\t"),
    "aligned": table(HEADER.replace(",", "  ").replace("yaw r", "yaw_r"), "{t:8} {h:9.3f} {d} {r}"),
    "titles": "Sea trial\n2025-06-15,14:30\n\n" + table() + ",,,\n,,,\nEnd of log\n",
    "a row of units": table("Time,HDG,Rudder,ROT\ns,°,°,°/min", "{t},{h},{d},{rot}"),
    "Windows-1252": table("t (s),Heading (°),Rudder (°),ROT (°/s)").encode("cp1252"),
    "radians": table("t_s,psi_rad,delta_rad,r_deg_s", "{t},{hr},{dr},{r}"),
    "no units": table("time,heading,rudder,rot", "{t},{h},{d},{rot}"),
    "milliseconds": table("millis,headingDeg,rudderDeg,yawRate", "{ms},{h},{d},{r}"),
    "Unix time": table("timestamp,heading,rudder,rot", "1750000{ms:06},{h},{d},{r}"),
    "dates over midnight": table("UTC,heading,rudder,rot", "{at:%FT%T.%f}Z,{h},{d},{r}"),
    "day numbers": table("Utc,Hdg,Rudder,RudderP,RudderS,ROT", "{day:.9f},{h},,{d},,{r}"),
    "whole seconds": table("Date,Time,heading,rudder,rot", "{at:%d/%m/%Y,%r},{h},{d},{r}"),
    "orders beside": table("t,set heading,rudder order,heading,rudder,rot", "{t},9,9,{h},{d},{r}"),
    "doubled rows": with_rows(lambda rows: sorted(rows * 2, key=rows.index)),
    "newest first": with_rows(lambda rows: rows[::-1]),
    "rows missing": with_rows(lambda rows: rows[:3] + rows[5:9] + rows[10:]),
    "a row for each sensor": table(row="{t},{h},,\n{t},,{d},{r}"),
    "tag blocks in ms": nmea(tag=lambda t: 1_750_000_000_000 + round(t * 1000)),
    "tag blocks in s": nmea(tag=lambda t: 1_750_000_000 + int(t)),
    "RMC over midnight": nmea(rmc=True),
    "HDG": nmea("HCHDG,{:.3f},0.0,E,3.0,W", rmc=True),
}


@pytest.mark.parametrize("form", TABLES)
def test_every_form_gives_the_same_log(source, form):
    assert_is_the_log(source(TABLES[form]))


def test_options_settle_a_bare_table(source):
    text = table("", "{dr},{h},{t}").replace("\n-", "\n+").replace("\n0", "\n-0")
    columns = {"rudder": "1", "heading": "2", "time": "3"}
    found = source(text, columns=columns, units={"rudder": "rad"}, invert_rudder=True, from_s=2)
    assert found.window_s == (2, 100)
    assert np.degrees(found.run.busiest.rudder) == pytest.approx(RUDDER[8:], abs=0.05)
    assert found.taken["rudder"] == "column 1, in rad, inverted"


def test_logs_with_no_times_take_a_rate(source):
    assert_is_the_log(source(nmea(), rate_hz=4))
    assert_is_the_log(source(table("heading,rudder", "{h},{d}"), rate_hz=4), with_rate=False)


def test_spoiled_sentences_and_a_second_compass_are_left_out(source):
    noise = "\r\n".join(["$IIRSA,30.0,A,,V*00", sentence("IIRSA,30.0,V,,V"), sentence("GPHDT,9,T")])
    found = source(nmea(rmc=True).replace("$GPRMC,000005", noise + "\r\n$GPRMC,000005"))
    assert found.taken["heading"] == "HEHDT, in deg"
    assert found.notes == ["Sentences left out for bad checksum: 1."]
    assert found.speed_kn == pytest.approx(12)
    assert np.abs(np.degrees(found.run.busiest.rudder)).max() < 21


def test_the_run_up_is_left_out_unless_asked_for(source):
    text = table("t,heading,rudder,speed (kn)", "{t},{h},{d},{t}")
    assert source(text).window_s[0] == pytest.approx(33, abs=1)
    assert source(text, from_s=0).window_s[0] == 0


def test_an_unreadable_cell_is_named(source):
    found = source(with_rows(lambda rows: [*rows[:7], "1.75,#REF!,0,0", *rows[8:]]))
    assert "'#REF!' on line 9" in found.notes[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("t,heading,rudder", "{t},{h},{dr}"), "--unit rudder="),
        (table("t,heading,rudder [%]", "{t},{h},{d}"), "--unit rudder="),
        (table("t,heading,rudder", "{t},{hr},{d}"), "--unit heading="),
        (table("t,heading [rad],rudder", "{t},{h},{d}"), "--unit heading="),
        (table("t,heading,rudder", "{ms},{h},{d}"), "--unit time="),
        (table("t,heading,rudder [rad]", "{t},{h},{d}"), "puts the rudder at"),
        (table(HEADER, "{t},{h},{d},{rot}"), "a unit or a sign is wrong"),
        (table("t,heading,port rudder,stbd rudder", "{t},{h},{d},{r}"), "could each be the rudder"),
        (table("t,heading,wheel", "{t},{h},{d}"), "no rudder column.*3 'wheel'"),
        (table().replace(".", ","), "semicolons"),
        (with_rows(lambda rows: rows * 2), "time goes backwards"),
        (table().encode("utf-16"), "not UTF-8"),
        (HEADER, "no rows"),
        (nmea(), "--rate-hz"),
        (nmea(rmc=True).replace("IIRSA", "IIXXX"), "no valid RSA"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_doubt_is_refused_with_its_cause(source, text, cause):
    with pytest.raises(UsageError, match=f"log.txt: .*{cause}"):
        source(text)


STAMPED = [
    "{at:%Y-%m-%dT%H:%M:%S.%f}Z {line}",
    "{at:%F %T.%f}+01:00,{line}",
    "[{at:%T.%f}] {line}",
    "{at:%Y%m%d_%H%M%S.%f}\t{line}",
    "1750000{ms:06};N;{line}",
    "port 2|1750000{ms:06}000|{line}",
    '{at:%FT%T.%f}Z,NMEA0183,,"{line}"',
    "{line},{unix}",
    "{line} received {at:%T.%f}",
    "{t:.3f} > {line}",
]


def stamped(form, lines):
    times = np.repeat(TIME, len(lines) // len(TIME)).tolist()
    return "\n".join(
        form.format(
            line=line, t=t, at=MIDNIGHT + timedelta(seconds=t), ms=round(t * 1000), unix=1.75e9 + t
        )
        for t, line in zip(times, lines, strict=True)
    )


@pytest.mark.parametrize("form", STAMPED)
def test_a_sentence_may_stand_anywhere_on_a_stamped_line(source, form):
    assert_is_the_log(source(stamped(form, nmea().splitlines())))


def test_a_bare_count_is_a_time_only_if_it_goes_as_one(source):
    lines = nmea(rmc=True).splitlines()
    assert_is_the_log(source("\n".join(f"{k} {line}" for k, line in enumerate(lines))))
    with pytest.raises(UsageError, match="--unit time="):
        source(stamped("{ms} {line}", nmea().splitlines()))
    assert_is_the_log(source(stamped("{ms} {line}", nmea().splitlines()), units={"time": "ms"}))


@pytest.mark.parametrize("frequent", ["HEHDT,{h:.2f},T", "WIMWV,10,R,5,N,A"])
def test_the_order_of_lines_gives_the_time_between_stamps(source, frequent):
    """Heading and rudder are both the time itself, so any skew between them shows."""
    lines = []
    for tenth in range(600):
        bodies = [f"GPZDA,1015{tenth // 10:02},04,03,2026,,"] * (tenth % 10 == 0)
        bodies += [frequent.format(h=tenth / 10)]
        bodies += [f"HEHDT,{tenth / 10},T"] * (tenth % 10 == 2 and "HDT" not in frequent)
        lines += map(sentence, bodies + [f"IIRSA,{tenth / 10},A,,V"] * (tenth % 10 == 8))
    part = source("\n".join(lines)).run.busiest
    assert np.degrees([part.heading, part.rudder]) == pytest.approx(np.array([part.time] * 2))


def test_the_rudder_may_be_a_transducer(source):
    def transducers(line):
        if "RSA" not in line:
            return line
        angle = line.split(",")[1]
        angle = angle.replace(".", ".-") if angle.startswith("-") else angle
        return sentence(f"IIXDR,C,C,10.7,C,AIRTEMP,A,1.0,D,HEEL,A,{angle},D,RUDDER")

    assert_is_the_log(source("\n".join(map(transducers, nmea(rmc=True).splitlines()))))


def can_frames():
    """PGN and data, packed here and not by the library."""
    for _, heading, rudder, rate in np.radians(LOG.T).tolist():
        yield 127245, struct.pack("<BBhhH", 0, 255, 32767, round(rudder * 1e4), 65535)
        yield 127250, struct.pack("<BHhhB", 255, round(heading % math.tau * 1e4), 32767, 32767, 253)
        yield 127251, struct.pack("<Bi3s", 255, round(rate * 32e6), b"\xff" * 3)


@pytest.mark.parametrize(
    ("form", "frame"),
    [
        ("{at:%FT%T.%f}Z,{line}", lambda pgn, data: f"2,{pgn},40,255,8,{data.hex(',')}"),
        (
            "1750000{ms:06};A;{at:%FT%T.%f}Z,{line}",
            lambda pgn, data: f"2,{pgn},40,255,8,{data.hex(',')}",
        ),
        ("({unix:.6f}) can0 {line}", lambda pgn, data: f"0{pgn + 0x80000:X}28#{data.hex()}"),
        ("{at:%T.%f} R {line}", lambda pgn, data: f"0{pgn + 0x80000:X}28 {data.hex(' ').upper()}"),
        ("A{at:%H%M%S.%f} {line}", lambda pgn, data: f"28FF2 {pgn:X} {data.hex().upper()}"),
    ],
    ids=["canboat", "Signal K", "candump", "Yacht Devices", "Actisense"],
)
def test_nmea_2000_logs(source, form, frame):
    found = source(stamped(form, [frame(*each) for each in can_frames()]))
    assert_is_the_log(found)
    assert found.taken["rudder"] == "PGN 127245 from 40, in rad"


@pytest.mark.parametrize(
    "titles",
    ["Towing tank\nTime series of heading\n\n", "Zig-zag 20 / -20 of a model\n", "2025 06\n"],
)
@pytest.mark.parametrize("gap", ["\t", "   ", ";"])
def test_columns_given_by_number_need_no_header(source, titles, gap):
    text = titles + table("", gap.join(["{t}", "7", "{h}", "{d}", "{r}", "0"]))
    columns = {"time": "1", "heading": "3", "rudder": "4", "yaw_rate": "5"}
    assert_is_the_log(source(text, columns=columns))
