"""The cache of compiled programs, with a user's own CmdStan: the real stanc, and a make that only copies."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from forecast.errors import SourceError
from forecast.inference.stan.compiler import get_executable
from forecast.inference.stan.toolchain import get_stan_directory, locate_toolchain

BUILD_RECIPE = "sleep 0.1; echo $@ >> builds; cp $< $@"


def write_makefile(cmdstan, version="2.38.0", recipe=BUILD_RECIPE):
    (cmdstan / "makefile").write_text(f"CMDSTAN_VERSION := {version}\n%: %.stan\n\t{recipe}\n")


@pytest.fixture
def cmdstan(tmp_path, monkeypatch):
    real, directory = locate_toolchain(), tmp_path / "cmdstan"
    (directory / "bin").mkdir(parents=True)
    (directory / "bin" / "stanc").symlink_to(real.cmdstan / "bin" / "stanc")
    write_makefile(directory)
    if real.environment:
        monkeypatch.setenv("MAKE", str(real.environment / "bin" / "make"))
    monkeypatch.setenv("CMDSTAN", str(directory))
    monkeypatch.setenv("FORECAST_CACHE", str(tmp_path / "a cache"))
    return directory


@pytest.fixture
def program(tmp_path):
    (tmp_path / "source").mkdir()
    (tmp_path / "source" / "prior.stan").write_text("x ~ normal(0, 1);")
    path = tmp_path / "source" / "tiny.stan"
    path.write_text("parameters { real x; }\nmodel {\n#include prior.stan\n}")
    return path


def count_builds(cmdstan):
    return len((cmdstan / "builds").read_text().splitlines())


def test_concurrent_runs_compile_once_and_write_nothing_beside_the_source(cmdstan, program):
    with ThreadPoolExecutor(3) as threads:
        (executable,) = set(threads.map(get_executable, [program] * 3))
    assert executable.is_relative_to(get_stan_directory())
    assert count_builds(cmdstan) == 1
    assert {path.name for path in program.parent.iterdir()} == {"tiny.stan", "prior.stan"}


def test_the_key_follows_includes_and_the_version_but_not_comments(cmdstan, program):
    first = get_executable(program)
    program.write_text(f"// A comment\n{program.read_text()}")
    assert get_executable(program) == first
    program.with_name("prior.stan").write_text("x ~ normal(0, 2);")
    assert "normal(0, 2)" in get_executable(program).read_text()
    write_makefile(cmdstan, version="2.40.1")
    get_executable(program)
    assert count_builds(cmdstan) == 3


def test_a_failed_build_is_reported_and_not_kept(cmdstan, program):
    write_makefile(cmdstan, recipe="touch $@; echo no compiler >&2; false")
    with pytest.raises(SourceError, match=r"(?s)no compiler.*unset CMDSTAN"):
        get_executable(program)
    write_makefile(cmdstan)
    assert "normal(0, 1)" in get_executable(program).read_text()


def test_a_syntax_error_is_shown(cmdstan, program):
    program.write_text("model { nonsense }")
    with pytest.raises(SourceError, match="nonsense"):
        get_executable(program)


@pytest.mark.parametrize(
    ("corrupt", "message"),
    [
        (lambda directory: write_makefile(directory, version="2.36.0"), "holds version 2.36.0"),
        (lambda directory: (directory / "makefile").unlink(), "does not hold CmdStan's makefile"),
        (lambda directory: (directory / "bin" / "stanc").unlink(), "make build"),
    ],
)
def test_an_unusable_cmdstan_is_never_replaced_silently(cmdstan, program, corrupt, message):
    corrupt(cmdstan)
    with pytest.raises(SourceError, match=message):
        get_executable(program)
    assert not get_stan_directory().exists()
