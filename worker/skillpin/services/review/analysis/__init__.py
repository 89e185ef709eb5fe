"""Working out diffs, findings and powers: once for each pair of digests, within a budget, and in nobody's way."""
