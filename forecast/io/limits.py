"""The size limit of a source."""

MAX_SOURCE_BYTES = 256 * 2**20
"""The limit for one source, after decompression and summed over its pages."""

TOO_LARGE_MESSAGE = (
    f"it is over {MAX_SOURCE_BYTES // 2**20} MB, which is the limit. Keep only this election's polls."
)
