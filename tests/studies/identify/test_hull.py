import json

import numpy as np
import pytest

from hil.base.errors import UsageError
from hil.studies.identify import identify
from hil.studies.identify.fitting.fit import fit
from hil.studies.identify.logs.column import LogOptions
from hil.studies.identify.logs.reading import read
from hil.trial.load import load_config
from tests.support import hulls
from tests.support.suites import hil


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    return hulls.save_mariner(tmp_path_factory.mktemp("mariner"))


def test_two_zigzags_and_a_turn_predict_other_turns(logs, tmp_path):
    done = hil("identify", *logs, "--model", "abkowitz", "--json", "--out", tmp_path / "ship")
    found = json.loads(done.stdout)
    for rudder_deg in (15, -25):
        true, fitted = (
            hulls.tactical_diameter([ship, hulls.SLOW_LOOP], rudder_deg)
            for ship in ("mariner", found["config"])
        )
        assert fitted == pytest.approx(true, rel=0.05)
    assert "Yvrd" in found["not_fixed"] and "Nd" not in found["not_fixed"]
    assert all(log["rms_position_refitted_m"] < 20 for log in found["logs"])
    ship = load_config(found["config"]).ship
    assert ship.nomoto() == pytest.approx((found["K"], found["T"]), rel=0.01)
    assert ship.speed_kn == pytest.approx(15, rel=0.02)


def test_velocities_and_latitudes_give_the_same_track(logs, tmp_path):
    def track(path, **columns):
        return read(path, "log", LogOptions(columns, with_track=True)).run.busiest.track

    time, heading, rudder, north, east, *_ = np.loadtxt(logs[2], delimiter=",").T
    table = np.c_[time, heading, rudder, 60 + north / 111_412, 179.995 + east / 55_800]
    table[:, 4] = (table[:, 4] + 180) % 360 - 180
    np.savetxt(tmp_path / "gps.csv", table, "%.8f", ",", header="t_s,hdg_deg,rudder,Lat,Lon")
    for other in (track(logs[2], north="none"), track(tmp_path / "gps.csv")):
        assert np.abs(other - track(logs[2])).max() < 8


def test_a_mirrored_track_is_refused(logs, tmp_path):
    with pytest.raises(UsageError, match="does not follow the heading"):
        identify(logs[1], model="abkowitz", columns={"north": 5, "east": 4}, out=tmp_path / "s")


def test_a_noisy_turning_circle_counts_as_steering_but_needs_a_zigzag(tmp_path):
    paths = hulls.save_mariner(tmp_path, seed=102, noise=3)
    zigzag, turn = (read(path, "log", LogOptions()).run for path in paths[1:])
    assert fit([zigzag, turn], "nomoto1").ship.K > 0
    with pytest.raises(UsageError, match="Add a zig-zag"):
        fit([turn])
