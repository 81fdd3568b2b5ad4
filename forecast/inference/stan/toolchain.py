"""CmdStan and its compiler: the user's own if `CMDSTAN` is set, else conda-forge's, kept in the cache."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
lazy import asyncio

lazy import rattler
lazy from rattler.shell import ActivationVariables, Shell, activate

from forecast.errors import InputError, SourceError
from forecast.io.locks import acquire_lock
from forecast.log import logger
from forecast.resources import get_cache_directory

CMDSTAN_VERSION = "2.39.0"
"""Pinned, because the same seed gives the same draws only within a version."""
MIN_CMDSTAN_VERSION = (2, 37)
REMEDY = (
    "Or install CmdStan 2.37 or later yourself (https://mc-stan.org/install/) and set CMDSTAN to its "
    "directory. A forecast with --engine kalman needs neither."
)


@dataclass(frozen=True)
class Toolchain:
    """A CmdStan that is ready to compile."""

    cmdstan: Path
    version: str
    environment: Path | None
    """The conda environment that holds its compiler, if it came from conda."""
    remedy: str
    """The advice that ends a compilation error's message."""

    def run_stanc(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        """Run the Stan-to-C++ compiler."""
        return self._run_command([str(self.cmdstan / "bin" / "stanc"), *arguments])

    def run_make(self, target: Path, variables: Mapping[str, str]) -> subprocess.CompletedProcess[str]:
        """Build `target` from the Stan file of the same name, with the given make variables."""
        arguments = [target.as_posix(), *(f"{name}={value}" for name, value in variables.items())]
        if self.environment is None:
            return self._run_command([os.environ.get("MAKE", "make"), *arguments])
        # conda-forge's CmdStan links only with conda-forge's compiler, which activation selects.
        script = activate(self.environment, ActivationVariables(), Shell.bash).script
        return self._run_command(["bash", "-c", f'{script}\nexec make "$@"', "make", *arguments])

    def _run_command(self, command: list[str]) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(command, cwd=self.cmdstan, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise SourceError(
                f"Cannot run {command[0]}: {error.strerror}. "
                f"CmdStan needs it: install it, or run 'make build' in {self.cmdstan}."
            ) from error


def get_stan_directory() -> Path:
    """Return the cache directory that holds CmdStan and the compiled programs."""
    # Resolved, because the path identifies an installation: reaching it through a link must not replace it.
    return (get_cache_directory() / "stan").resolve()


def locate_toolchain(offline: bool = False) -> Toolchain:
    """Return the CmdStan at `CMDSTAN`, or else the cached one. Install that if missing, unless `offline`."""
    if sys.platform == "win32":
        raise SourceError("Stan runs only on Linux and macOS. Use WSL, or forecast with --engine kalman.")
    if configured_path := os.environ.get("CMDSTAN"):
        return _inspect_cmdstan(Path(configured_path).expanduser().resolve())
    environment = get_stan_directory() / f"cmdstan-{CMDSTAN_VERSION}"
    # An environment has its own path written into it, so it cannot be built elsewhere and renamed.
    # The marker, written last, distinguishes a complete one from one that was interrupted or has been moved.
    marker = environment / f"installed-{hashlib.sha256(bytes(environment)).hexdigest()[:16]}"
    if not marker.exists():
        _check_installable(environment, offline)
        with lock_cache_path(environment, "installing CmdStan"):
            if not marker.exists():
                _install_cmdstan(environment)
                marker.touch()
    remedy = f"Check free disk and memory, or delete {environment} to have it installed again."
    return Toolchain(environment / "bin" / "cmdstan", CMDSTAN_VERSION, environment, remedy)


@contextmanager
def lock_cache_path(target: Path, activity: str) -> Iterator[None]:
    """Hold the lock on `target`, a path in the cache. Raise `SourceError` if the cache is not writable."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with acquire_lock(target.with_name(f"{target.name}.lock")):
            yield
    except (OSError, InputError) as error:
        raise SourceError(
            f"Cannot write to {target.parent} while {activity}: {error}. "
            "Free some space, or set FORECAST_CACHE to a writable directory."
        ) from error


def _inspect_cmdstan(cmdstan: Path) -> Toolchain:
    makefile = cmdstan / "makefile"
    text = makefile.read_text(errors="replace") if makefile.is_file() else ""
    match = re.search(r"^CMDSTAN_VERSION *:= *((\d+)\.(\d+)\S*)", text, re.MULTILINE)
    remedy = "Point it at CmdStan 2.37 or later, or unset it to have CmdStan installed for you."
    if not match:
        raise SourceError(f"CMDSTAN is {cmdstan}, which does not hold CmdStan's makefile. {remedy}")
    if (int(match[2]), int(match[3])) < MIN_CMDSTAN_VERSION:
        raise SourceError(f"CMDSTAN is {cmdstan}, which holds version {match[1]}. {remedy}")
    prefix = cmdstan.parent.parent
    return Toolchain(
        cmdstan,
        match[1],
        environment=prefix if cmdstan.parent.name == "bin" and (prefix / "conda-meta").is_dir() else None,
        remedy="Check that it has a C++ compiler, or unset CMDSTAN to have both installed for you.",
    )


def _check_installable(environment: Path, offline: bool) -> None:
    if offline:
        raise SourceError(
            f"CmdStan is not installed yet, and this run is offline. Run once without --offline. {REMEDY}"
        )
    if re.search(r"[\s:#%$;'\"()&]", str(environment)):
        raise SourceError(
            f"CmdStan's build cannot use the cache directory {get_cache_directory()}, because of a space or "
            f"punctuation in its path. Set FORECAST_CACHE to a path without those. {REMEDY}"
        )


def _install_cmdstan(environment: Path) -> None:
    logger.info(
        "Looking for CmdStan %s and a C++ compiler on conda-forge (first Stan run only)", CMDSTAN_VERSION
    )
    downloads = environment.with_name("downloads")
    for directory in (environment, downloads):
        shutil.rmtree(directory, ignore_errors=True)
    try:
        # In a thread of its own, because a notebook's thread already runs an event loop.
        with ThreadPoolExecutor(1) as executor:
            executor.submit(asyncio.run, _download_packages(environment, downloads)).result()
    except Exception as error:  # rattler's exceptions share no narrower base
        raise SourceError(
            f"Cannot install CmdStan from conda-forge: {error}. "
            f"Check the network and that 1 GB of disk is free, and run again. {REMEDY}"
        ) from error
    finally:
        shutil.rmtree(downloads, ignore_errors=True)


async def _download_packages(environment: Path, downloads: Path) -> None:
    packages = await rattler.solve(
        [os.environ.get("FORECAST_CONDA_CHANNEL") or "conda-forge"],
        [f"cmdstan =={CMDSTAN_VERSION}"],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    megabytes = sum(package.size or 0 for package in packages) / 1e6
    logger.info("Downloading %.0f MB into %s, where it will take about 1 GB", megabytes, environment)
    await rattler.install(packages, environment, cache_dir=downloads / "packages", show_progress=False)
