"""HTTP, pinned archives, atomic writes, locks and CSV export."""
