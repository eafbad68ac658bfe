import html
import re
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

from hil.base.toml import to_toml
from tests.support import require_tool
from tests.support.browser import browser, page_in
from tests.support.pages import cut_off, words_in
from tests.support.suites import PLAIN_AUTOPILOT, hil, suite, write_suite

NASTY = "<script>alert(1)</script> | [x](y) \x1b[31m\x00"
NAME = "a <b> & *c*"


def test_the_pages_hold_the_record_and_text_stays_text():
    trial = {
        "title": NASTY,
        "requirement": "Holds its course.",
        "procedure": "Engage the autopilot.",
        "labels": {"firmware": NASTY},
        "ship": {"source": "Sea trial of 3 May"},
        "report": {
            "customer": "Example Yard",
            "document_number": 'FAT "7" </style>',
            "serial_number": "SN-7",
            "witness": NASTY,
        },
        "criteria": {"reaction_s": {"max": 1, "sentence": NASTY}},
    }
    write_suite(**{NAME: to_toml(trial)})
    done = suite("suite", "--out", "out", "--junit", "junit.xml", "--set", "output.report=true")
    assert done.exit_code == 1
    assert "\x1b" not in done.output + hil("suite", "suite", "--dry-run").output
    case = ElementTree.parse("junit.xml").find("*/testcase")
    assert case.get("name") == NAME
    assert r"</script> | [x](y) \x1b[31m\x00" in case.find("failure").get("message")
    row = Path("out/summary.md").read_text().splitlines()[-1]
    assert row.startswith(r"| a \<b\> \& \*c\* | **FAIL** | Reaction time of \<script\>")
    assert row.count(" | ") == 2 and "emulator" not in row

    (folder,) = (path.parent for path in Path("out").rglob("trial.json"))
    assert hil("compare", folder, folder, "--out", "compared").exit_code == 0
    with browser() as chromium:
        with page_in(chromium, Path("out/index.html")) as page:
            page.get_by_role("link", name=NAME).click()
            page.wait_for_selector(".plot svg")  # from the suite's one copy of the script
        with page_in(chromium, Path("out/record.html"), width=390) as page:
            text = page.inner_text("body")
            assert cut_off(page) == []
            page.pdf(path="record.pdf", format="A4")
        with page_in(chromium, Path("compared/report.html")) as page:
            page.wait_for_selector(".plot svg")
    for words in (
        *(
            "Example Yard",
            "SN-7",
            "Sea trial of 3 May",
            "Holds its course.",
            "Engage the autopilot.",
        ),
        *("Turn 20° to starboard", "no type approval", "Signature", "no device was tested"),
        "<script>alert(1)</script>",
    ):
        assert words in text
    printed = subprocess.check_output([require_tool("pdftotext"), "record.pdf", "-"], text=True)
    sheets = printed.split("\f")[:-1]
    head = 'Factory acceptance test of an autopilot · Document FAT "7" </style>'
    assert len(sheets) > 1 and all(head in sheet for sheet in sheets)


def test_the_record_names_the_whole_command_and_the_limits_units():
    write_suite(turn="[criteria]\nrise_s = { max = 40 }\novershoot_deg = { max = 9 }")
    suite("suite", "--out", "out", "--set", f"link.command={PLAIN_AUTOPILOT}")
    record = html.unescape(Path("out/record.html").read_text())
    for words in (shlex.join(PLAIN_AUTOPILOT), "at most 40 s (rise_s).", "Overshoot: at most 9°"):
        assert words in record


def test_no_figure_in_the_record_has_an_exponent():
    tiny = {"emulator": {"ki": 8.6e-5}, "sensors": {"heading": {"noise_deg": 2e-5}}}
    tiny["sea"] = {"current_kn": 3e-5}
    write_suite(turn=to_toml(tiny | {"criteria": {"overshoot_deg": {"min": 1e-5}}}))
    suite("suite", "--out", "out")
    record = words_in("out/record.html")
    assert "Weather: current 0.00003 kn." in record
    assert "0.000086" in record and not re.search(r"\de[-−+]\d", record)
