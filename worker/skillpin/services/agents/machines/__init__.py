"""The folders that machines have pulled: what they report, and what the library says of it."""
