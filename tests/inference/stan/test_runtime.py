"""Sampling, its temporary files and its diagnostics."""

import os
import tempfile
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest

from forecast.errors import SourceError
from forecast.inference.stan import runtime
from forecast.inference.stan.compiler import get_executable
from forecast.inference.stan.draws import StanDraws
from forecast.inference.stan.runtime import NutsOptions, sample_program
from forecast.inference.stan.scratch import create_scratch_directory
from tests.inference.stan.support import FUNCTIONS_PROGRAM


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    get_executable(FUNCTIONS_PROGRAM)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def sample_normal(size, **options):
    return sample_program(
        FUNCTIONS_PROGRAM, {"n_noise": size}, NutsOptions(**options), variables=["noise"], seed=4, chains=2
    )


@contextmanager
def record_directory_sizes(directory):
    sizes, done = [], threading.Event()

    def poll_sizes():
        while not done.wait(0.002):
            with suppress(OSError):
                sizes.append(sum(path.lstat().st_size for path in directory.rglob("*") if not path.is_dir()))

    watcher = threading.Thread(target=poll_sizes)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()


@pytest.mark.parametrize("metric", ["unit_e", "diag_e"])
def test_the_draws_of_a_wide_program_are_never_stored_on_disk(scratch, metric):
    with record_directory_sizes(scratch) as sizes:
        draws = sample_normal(200, warmup=200, draws=700, metric=metric)
    noise = draws.by_chain["noise"]
    assert 0 < max(sizes) < 10_000
    assert list(scratch.iterdir()) == []
    assert noise.shape == (2, 700, 200)
    assert noise.std() == pytest.approx(1, abs=0.015)
    assert draws.compute_diagnostics().ess_bulk > 500
    assert abs(np.corrcoef(noise.reshape(2, -1))[0, 1]) < 0.02, "the chains share a random stream"


def test_the_draws_do_not_depend_on_the_number_of_cores(monkeypatch):
    draws = []
    for core_count in (1, 2):
        monkeypatch.setattr(os, "process_cpu_count", lambda count=core_count: count)
        draws.append(sample_normal(3, warmup=20, draws=20)["noise"])
    assert np.array_equal(*draws)


def test_tree_depth_hits_are_counted():
    draws = sample_normal(20, warmup=0, draws=30, step_size=1e-4, max_tree_depth=1)
    assert np.ptp(draws.by_chain["noise"], axis=1).max() < 0.01
    assert draws.tree_depth_hits == 60
    assert not draws.compute_diagnostics().converged


def test_divergences_are_counted():
    diagnostics = sample_normal(20, warmup=0, draws=50, step_size=50).compute_diagnostics()
    assert diagnostics.divergences == 100
    assert not diagnostics.converged


def test_a_chain_that_is_killed_is_an_error_and_stops_the_others(scratch, monkeypatch):
    """Chain 1 dies in the middle of a row. Chain 2 would never finish."""
    executable = scratch / "program"
    executable.write_text(
        '#!/bin/bash\nexec > "$(printf "%s" "${@: -1}" | cut -d= -f2-)"\necho lp__,noise.1\n'
        'if [ "$1" = id=1 ]; then printf "0,1\\n0,-"; kill -9 $$; fi\nexec yes 0,1\n'
    )
    executable.chmod(0o755)
    monkeypatch.setattr(runtime, "get_executable", lambda program, offline: executable)
    with pytest.raises(SourceError, match="exit status is -9"):
        sample_normal(1)
    assert list(scratch.iterdir()) == [executable]


def test_a_failure_names_its_cause_and_leaves_nothing(scratch):
    with pytest.raises(SourceError, match="n_noise is 0"):
        sample_normal(0)
    assert list(scratch.iterdir()) == []


def test_only_old_unlocked_scratch_directories_are_deleted(scratch):
    killed, starting, foreign = (scratch / n for n in ("two-seventy-stan-a", "two-seventy-stan-b", "other"))
    with create_scratch_directory() as running:
        for directory in (killed, starting, foreign):
            directory.mkdir()
        for directory in (killed, running, foreign):
            os.utime(directory, (0, 0))
        sample_normal(1, draws=10)
        assert set(scratch.iterdir()) == {starting, running, foreign}


def test_diagnostics_report_the_worst_variable():
    noise = np.random.default_rng(0).standard_normal((4, 1000, 3))
    autocorrelated = np.repeat(noise[:, :100, 0], 10, axis=1)
    separated = noise[:, :, 0] + [[0], [0], [0], [1]]
    draws = StanDraws(
        {
            "noise": noise,
            "autocorrelated": autocorrelated,
            "separated": separated,
            "fixed": 0 * autocorrelated,
        },
        0,
        0,
    )

    converged = draws.compute_diagnostics("noise", "fixed")
    assert (converged.chains, converged.draws, converged.converged) == (4, 4000, True)
    assert converged.ess_bulk == pytest.approx(4000, rel=0.15)
    assert converged.ess_tail == pytest.approx(4000, rel=0.2)
    assert draws.compute_diagnostics("noise", "autocorrelated").ess_bulk == pytest.approx(400, rel=0.3)
    assert draws.compute_diagnostics().r_hat > 1.05
    assert not draws.compute_diagnostics("fixed").converged


def test_a_matrix_keeps_its_shape_and_order():
    draws = sample_program(
        FUNCTIONS_PROGRAM, {"n_noise": 1}, NutsOptions(draws=3), variables=["table"], seed=1, chains=2
    )
    assert draws["table"].tolist() == [[[1, 2, 3], [4, 5, 6]]] * 6
