"""Where a skill runs, and who still holds a revision that was recalled."""
