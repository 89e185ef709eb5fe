"""Groups: pending updates that make the same edit, and so need one diff and one decision."""
