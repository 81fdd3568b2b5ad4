"""Runs NUTS on a Stan program, with one CmdStan process for each chain.

CmdStan writes every parameter of every draw, which can be hundreds of megabytes. Its output is therefore read
from a pipe, not stored, and only the requested columns are parsed.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from threading import Event
from typing import Any, Literal

import numpy as np
import stanio

from forecast.arrays import Floats
from forecast.errors import SourceError
from forecast.inference.stan.compiler import get_executable
from forecast.inference.stan.draws import StanDraws
from forecast.inference.stan.scratch import create_scratch_directory

SIGNIFICANT_FIGURES = 5
PIPE_BUFFER_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class NutsOptions:
    """The sampler's options, with CmdStan's defaults."""

    warmup: int = 1000
    """Iterations per chain that tune the step size and the metric. With 0, nothing is tuned."""
    draws: int = 1000
    """Iterations per chain that are kept."""
    adapt_delta: float = 0.8
    max_tree_depth: int = 10
    metric: Literal["unit_e", "diag_e"] = "diag_e"
    step_size: float = 1
    """The value from which warm-up starts."""
    init_radius: float = 2
    """Each unconstrained parameter starts uniformly within this distance of 0."""

    def format_arguments(self) -> list[str]:
        """Return CmdStan's arguments. The last group is `output`, to which more can be appended."""
        return (
            f"sample num_warmup={self.warmup} num_samples={self.draws} "
            f"adapt engaged={int(self.warmup > 0)} delta={self.adapt_delta} "
            f"algorithm=hmc metric={self.metric} stepsize={self.step_size} "
            f"engine=nuts max_depth={self.max_tree_depth} init={self.init_radius} "
            f"output refresh=0 sig_figs={SIGNIFICANT_FIGURES}"
        ).split()


def sample_program(
    program: str | Path,
    data: Mapping[str, Any],
    options: NutsOptions,
    *,
    variables: Sequence[str],
    seed: int,
    chains: int,
    offline: bool = False,
) -> StanDraws:
    """Run NUTS on `program` (see `get_executable`) and return the draws of `variables`."""
    executable, cancelled = get_executable(program, offline), Event()
    try:
        with create_scratch_directory() as scratch, ThreadPoolExecutor(os.process_cpu_count()) as executor:
            data_file = scratch / "data.json"
            data_file.write_text(stanio.dump_stan_json(data))

            def sample_chain(chain_id: int) -> dict[str, Floats]:
                command = [str(executable), f"id={chain_id}", "random", f"seed={seed}"]
                command += ["data", f"file={data_file}", *options.format_arguments()]
                return _run_chain(command, scratch / f"chain-{chain_id}", variables, cancelled)

            try:
                by_chain = list(executor.map(sample_chain, range(1, chains + 1)))
            finally:
                cancelled.set()  # after an error or an interrupt, this stops the other chains
    except (RuntimeError, OSError) as error:
        raise SourceError(
            f"Stan could not sample {Path(program).stem}. {error}\nCheck that {tempfile.gettempdir()} has "
            f"100 MB free. If the compiled program is damaged, delete {executable.parent} to have it rebuilt."
        ) from error
    columns = {name: np.stack([chain[name] for chain in by_chain]) for name in by_chain[0]}
    return StanDraws(
        {name: columns[name] for name in variables},
        divergences=int(columns["divergent__"].sum()),
        tree_depth_hits=int((columns["treedepth__"] >= options.max_tree_depth).sum()),
    )


def _run_chain(
    command: list[str], stem: Path, variables: Sequence[str], cancelled: Event
) -> dict[str, Floats]:
    """Run CmdStan and return its draws. Raise `RuntimeError`, with the end of its log, if it fails."""
    output_link, log_file = stem.with_suffix(".csv"), stem.with_suffix(".log")
    read_descriptor, write_descriptor = os.pipe()
    with os.fdopen(read_descriptor, "rb", PIPE_BUFFER_BYTES) as pipe:
        with os.fdopen(write_descriptor, "wb"), log_file.open("wb") as log:
            output_link.symlink_to(f"/dev/fd/{write_descriptor}")  # CmdStan requires a suffix
            process = subprocess.Popen(
                [*command, f"file={output_link}"],
                stdout=subprocess.DEVNULL,
                stderr=log,
                pass_fds=[write_descriptor],
            )
        columns = _read_draws(takewhile(lambda _: not cancelled.is_set(), pipe), variables)
    if status := process.wait():  # if it is still running, its next write to the closed pipe ends it
        last_lines = log_file.read_text(errors="replace").strip().splitlines()[-10:]
        raise RuntimeError("\n".join([f"CmdStan's exit status is {status}.", *dict.fromkeys(last_lines)]))
    return columns


def _read_draws(lines: Iterable[bytes], variables: Sequence[str]) -> dict[str, Floats]:
    """Return the sampler's own columns and `variables`, each (draws, *shape), from the lines of a Stan CSV."""
    rows = (line for line in lines if line.endswith(b"\n") and not line.startswith(b"#"))
    if (header := next(rows, None)) is None:
        return {}
    names = header.decode().strip().split(",")
    # The sampler's columns are a prefix, and generated quantities a suffix. The columns between are not split.
    prefix_length = sum(name.endswith("__") for name in names)
    suffix_length = len(names) - next(
        (index for index, name in enumerate(names) if name.partition(".")[0] in variables), len(names)
    )

    def select_fields(row: bytes) -> list[bytes]:
        return row.split(b",", prefix_length)[:prefix_length] + row.rsplit(b",", suffix_length)[1:]

    layout = stanio.parse_header(b",".join(select_fields(header)).decode())
    values = np.fromiter(
        (list(map(float, select_fields(row))) for row in rows), (float, prefix_length + suffix_length)
    )
    # CmdStan writes no column for a vector of length zero.
    return dict.fromkeys(variables, values[:, :0]) | stanio.stan_variables(layout, values)
