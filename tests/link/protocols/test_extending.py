"""The protocol in docs/extending.md, installed as another package, steers a trial."""

import json
import os
import re
import tomllib

from tests.support import ROOT, run_cli

PAGE = ROOT / "docs" / "extending.md"


def block(language):
    return re.search(f"```{language}\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]


def install(site):
    """Lay out the files that pip would."""
    info = site / "json_link-1.0.dist-info"
    info.mkdir(parents=True)
    (site / "json_link.py").write_text(block("python"))
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: json-link\nVersion: 1.0\n")
    [(group, entries)] = tomllib.loads(block("ini"))["project"]["entry-points"].items()
    lines = [f"[{group}]", *(f"{name} = {target}" for name, target in entries.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))


def test_a_protocol_from_another_package_passes_the_demo(tmp_path):
    install(tmp_path / "site")
    keys = ["link.protocol=json", "link.digits=2", "loop.clock=lockstep", "output.report=false"]
    keys.append("link.connect_timeout_s=60")
    run = run_cli(
        *("run", "demo", "--json", "--out", tmp_path / "trial", *(f"--set={key}" for key in keys)),
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
    )
    assert run.returncode == 0, run.stdout + run.stderr
    assert json.loads(run.stdout)["config"]["link"]["digits"] == 2
    assert '"echo":599' in (tmp_path / "trial" / "wire.log").read_text()
