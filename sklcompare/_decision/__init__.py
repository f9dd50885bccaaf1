"""From estimates to verdicts, gates, contenders and diagnostics, all as plain values."""
