"""Round trips, formula escaping and atomic writes of exported files."""

import io
import os
import signal
import subprocess
import sys
import time
import zipfile

import numpy as np
import pandas as pd
import pytest

from tests.support.paths import ROOT
from tsunami_core.errors import InputError
from tsunami_core.io.export import (
    GIS_FORMATS,
    TABLE_FORMATS,
    serialize_csv,
    serialize_table,
    serialize_xlsx,
    write_bytes,
)
from tsunami_core.study import open_study

FORMULA_CELLS = ["=1+1", "+SUM(A1)", "@home", "-2+3", "{=A1}", "<r></r></is><f>1+1</f><is><r></r>"]


@pytest.mark.parametrize("suffix", TABLE_FORMATS + GIS_FORMATS)
def test_round_trip_preserves_values_and_user_columns(write_input, buildings, tmp_path, suffix):
    buildings = buildings.assign(備考='a "b",\nc', code="007", fid=5, big=2**60 + 1)
    original = open_study(write_input("a.parquet", buildings)).inventory
    (tmp_path / f"b{suffix}").write_bytes(
        serialize_table(original.table, suffix, original.geometry)
    )
    reloaded = open_study(tmp_path / f"b{suffix}").inventory
    pd.testing.assert_frame_equal(reloaded.values, original.values)
    user_values = reloaded.table.loc[0, ["備考", "code", "big"]].map(str).tolist()
    assert user_values == ['a "b",\nc', "007", str(2**60 + 1)]
    if suffix in GIS_FORMATS:
        np.testing.assert_allclose(reloaded.geometry.lon_lat, original.geometry.lon_lat, atol=1e-7)


def test_csv_has_bom_and_escapes_formulas():
    data = serialize_csv(pd.DataFrame({"=name": FORMULA_CELLS, "number": "-1.5"}))
    assert data.startswith("\ufeff'=name".encode())
    table = pd.read_csv(io.BytesIO(data))
    assert not table.iloc[:, 0].str.match("[=+@-]").any()
    assert (table["number"] == -1.5).all()


def test_xlsx_contains_no_formula():
    data = serialize_xlsx({"a": pd.DataFrame({FORMULA_CELLS[-1]: FORMULA_CELLS})})
    assert b"<f>" not in zipfile.ZipFile(io.BytesIO(data)).read("xl/worksheets/sheet1.xml")


@pytest.mark.skipif(os.name != "posix", reason="RLIMIT_FSIZE needs POSIX")
def test_failed_write_preserves_the_existing_file(tmp_path):
    import resource

    output_path = tmp_path / "out.csv"
    output_path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, limits[1]))
    try:
        with pytest.raises(InputError, match="free space"):
            write_bytes(output_path, bytes(2**21))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("out.csv", "old")]


def test_killed_writer_preserves_the_existing_file(tmp_path):
    output_path = tmp_path / "out.csv"
    output_path.write_text("old")
    script = (
        "import pathlib, sys, time; from tsunami_core.io.export import write_atomically\n"
        "with write_atomically(pathlib.Path(sys.argv[1])) as scratch:\n"
        "    (scratch / 'out.csv').write_text('half'); time.sleep(120)"
    )
    writer = subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=ROOT)
    while writer.poll() is None and not list(tmp_path.glob(".*/**/out.csv")):
        time.sleep(0.05)
    assert writer.poll() is None
    writer.kill()
    writer.wait()
    assert output_path.read_text() == "old"
