import subprocess
import sys

SPEC = """
from oncostrata.study.specs import AssaySpec

SPEC = AssaySpec(kind="meter", title="a meter", module="meter", required={"files": "*.json"})
"""


def test_another_package_offers_its_assay_under_the_documented_group(tmp_path):
    (tmp_path / "meter.py").write_text(SPEC)
    record = tmp_path / "meter-1.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: meter\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[oncostrata.plugins]\nmeter = meter:SPEC\n")
    program = "from oncostrata.study.plugins import ASSAYS; print(ASSAYS['meter'].title)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True) == "a meter\n"
