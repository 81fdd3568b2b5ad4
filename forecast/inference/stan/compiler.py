"""Compiles Stan programs into the cache."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

from forecast.errors import SourceError
from forecast.inference.stan.scratch import create_scratch_directory
from forecast.inference.stan.toolchain import Toolchain, get_stan_directory, locate_toolchain, lock_cache_path
from forecast.io.atomic import write_atomically
from forecast.log import logger
from forecast.resources import get_resource_directory

MAKE_VARIABLES = frozendict(STANCFLAGS="--O1", CXXFLAGS_PROGRAM="-DSTAN_NO_RANGE_CHECKS")
"""For the programs under stan/. They are written for the struct-of-arrays gradients of `--O1`, and their data
blocks bound every index."""


def get_executable(program: str | Path, offline: bool = False) -> Path:
    """Return the executable of `program`, compiling it if it is not in the cache.

    `program` is a name under stan/, such as "election", or the path of a Stan file. `#include` paths are
    relative to stan/ or to the file. Nothing is written beside the source.
    """
    library = get_resource_directory("stan")
    path = program.resolve() if isinstance(program, Path) else library / f"{program}.stan"
    toolchain = locate_toolchain(offline)
    variables = {} if isinstance(program, Path) else dict(MAKE_VARIABLES)
    inlined = toolchain.run_stanc(
        "--auto-format",
        "--canonicalize=includes,strip-comments",
        f"--include-paths={library},{path.parent}",
        str(path),
    )
    if inlined.returncode:
        raise SourceError(f"CmdStan {toolchain.version} cannot read {path}:\n{inlined.stderr.strip()}")
    # An executable loads libraries from the CmdStan that built it, so that path is part of the key.
    key = hashlib.sha256(f"{toolchain.cmdstan}\n{variables}\n{inlined.stdout}".encode()).hexdigest()[:16]
    directory = get_stan_directory() / "programs" / f"{path.stem}-{toolchain.version}-{key}"
    executable = directory / path.stem
    if not executable.exists():
        # One lock for all programs, since make may also build shared objects inside CmdStan.
        with lock_cache_path(directory.parent, "compiling a Stan program"):
            if not executable.exists():
                _compile_source(inlined.stdout, executable, toolchain, variables)
    return executable


def _compile_source(
    source: str, executable: Path, toolchain: Toolchain, variables: Mapping[str, str]
) -> None:
    logger.info("Compiling the Stan program '%s' (once; about a minute)", executable.stem)
    # Built in the system's temporary directory, whose path make is more likely to accept than the cache's.
    with create_scratch_directory() as scratch:
        target = scratch / executable.name
        target.with_suffix(".stan").write_text(source)
        result = toolchain.run_make(target, variables)
        if result.returncode:
            last_lines = "\n".join(result.stderr.strip().splitlines()[-10:])
            raise SourceError(
                f"Cannot compile the Stan program '{executable.stem}' with {toolchain.cmdstan}:\n"
                f"{last_lines}\n{toolchain.remedy}"
            )
        write_atomically(executable.with_suffix(".stan"), source.encode())
        write_atomically(executable, target.read_bytes(), mode=0o777)
