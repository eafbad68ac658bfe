"""Compile fmu_ship.c into an FMU."""

import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

SOURCE = Path(__file__).with_name("fmu_ship.c")
VARIABLES = (  # in the order of the source's enum: name, causality, unit and start value
    ("delta", "input", "deg", 0),
    ("speed", "input", "kn", 10),
    ("Y", "input", "kN", 0),
    ("N", "input", "kN.m", 0),
    ("psi", "output", "rad", None),
    ("r", "output", "rad/s", None),
    ("u", "output", "m/s", None),
    ("v", "output", "", None),
    ("K", "parameter", "", 0.25),
    ("T", "parameter", "s", 10),
    ("fault", "parameter", "", 0),
    ("fault_at", "parameter", "s", 0),
)


def build_fmu(path, version=2, fixed_step=0.0):
    fmpy = pytest.importorskip("fmpy")
    if not shutil.which("cc"):
        pytest.skip("needs a C compiler")
    headers = "".join(each.read_text() for each in Path(fmpy.__file__).parent.rglob("fmi?F*ns.h"))
    unused = set(re.findall(r"#define (fmi[23][A-Z]\w+) ", headers))
    unused -= set(re.findall(r"fmi[23]\w+", SOURCE.read_text()))
    rest, library = path.with_suffix(".c"), path.with_suffix(fmpy.sharedLibraryExtension)
    rest.write_text("".join(f"int {name}(void) {{ return 0; }}\n" for name in unused))
    options = "-shared", "-fPIC", f"-DFIXED_STEP={fixed_step}", "-o", library
    subprocess.run(["cc", *options, SOURCE, rest, "-lm"], check=True)
    folder = fmpy.platform if version == 2 else fmpy.platform_tuple
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("modelDescription.xml", _description(version, fixed_step))
        archive.write(library, f"binaries/{folder}/ship{library.suffix}")
    return path


def _description(version, fixed_step):
    variables = []
    for number, (name, causality, unit, start) in enumerate(VARIABLES):
        common = f'name="{name}" valueReference="{number}" causality="{causality}"'
        common += ' variability="fixed"' * (causality == "parameter")
        typed = f'unit="{unit}"' * bool(unit) + f' start="{start}"' * (start is not None)
        kinds = ("Integer", "Int32") if name == "fault" else ("Real", "Float64")
        variables.append(
            f"<ScalarVariable {common}><{kinds[0]} {typed}/></ScalarVariable>"
            if version == 2
            else f"<{kinds[1]} {common} {typed}/>"
        )
    token = "guid" if version == 2 else "instantiationToken"
    return f"""<fmiModelDescription fmiVersion="{version}.0" modelName="ship" {token}="1">
      <CoSimulation modelIdentifier="ship"
        canHandleVariableCommunicationStepSize="{"false" if fixed_step else "true"}"/>
      <DefaultExperiment stepSize="{fixed_step or 1}"/>
      <ModelVariables>{"".join(variables)}</ModelVariables><ModelStructure/>
    </fmiModelDescription>"""
