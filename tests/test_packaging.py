"""The wheel, away from the checkout. Its dependencies are this environment's, so no network is used."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = ("host", "model_export", "firmware", "boards")


def test_the_wheel_holds_everything_and_runs_the_demo(tmp_path):
    copy = tmp_path / "source"
    for name in SOURCES:
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info"))
    expected = {path.name for path in copy.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", str(tmp_path), str(copy)]
    subprocess.run(build, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        assert expected <= {Path(name).name for name in wheel.namelist()}
    packages = {path.name for path in (tmp_path / "site").iterdir() if path.suffix != ".dist-info"}
    assert packages == {"tapper", "tapper_boards", "tapper_export", "tapper_firmware"}

    # -S leaves out the editable install of the checkout. The demo must not need the Unix port either.
    path = os.pathsep.join([str(tmp_path / "site"), sysconfig.get_path("purelib")])
    environment = {**os.environ, "PYTHONPATH": path, "TAPPER_MICROPYTHON": ""}
    demo = [sys.executable, "-S", "-m", "tapper", "demo"]
    result = subprocess.run(demo, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    assert "CPython" in result.stdout
    assert list((tmp_path / "tapper-demo").glob("*.html"))
