import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_a_wheel_runs_the_main_job_from_an_empty_directory(tmp_path):
    source, installed, work = (tmp_path / name for name in ("source", "installed", "work"))
    # Building rewrites site/vendor, which other tests are reading, so it works on a copy.
    shutil.copytree(
        ROOT, source, ignore=shutil.ignore_patterns(".venv", ".git", "_*site", "vendor", ".*cache")
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source], check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(installed)
    shutil.rmtree(source)

    work.mkdir()
    environment = os.environ | {"PYTHONPATH": str(installed), "FORECAST_MIRROR": ""}
    script = "from forecast import cli, resources; print(resources.get_resource_directory('data')); cli.main(['run'])"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=work, env=environment, text=True)

    assert printed.startswith(str(installed.resolve()))
    polls = json.loads((work / "_site" / "data" / "forecast.json").read_text())["polls"]
    assert polls["used"] + polls["dropped"] == 4208
    assert len(list((work / "_site").glob("states/*/index.html"))) >= 56
    assert next((work / "_site").rglob("d3.js")).stat().st_size > 10_000
