"""The `[stan]` settings."""

from typing import Self

from pydantic import Field

from forecast.config.section import Section

MAX_ITERATIONS = 100_000


class StanSettings(Section):
    """The Stan engine's sampler."""

    chains: int = Field(4, ge=2, le=32)
    """Independent chains. As many run at once as there are cores, which does not change the result."""
    warmup: int = Field(100, ge=50, le=MAX_ITERATIONS)
    """Iterations of each chain that tune the step size and are discarded."""
    draws: int = Field(1400, ge=100, le=MAX_ITERATIONS)
    """Iterations of each chain that are kept."""
    adapt_delta: float = Field(0.6, ge=0.5, lt=1)
    """The acceptance rate that warm-up aims for. Higher is slower, with fewer divergences."""

    def extend_sampling(self) -> Self:
        """Return the settings for a retry: three times the iterations, and `adapt_delta` halfway to 1."""
        return self.model_copy(
            update={
                "warmup": min(3 * self.warmup, MAX_ITERATIONS),
                "draws": min(3 * self.draws, MAX_ITERATIONS),
                "adapt_delta": (1 + self.adapt_delta) / 2,
            }
        )
