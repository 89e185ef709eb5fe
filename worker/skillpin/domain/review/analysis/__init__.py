"""Everything that is worked out from a pair of revisions: the diff, the findings, the powers and the edit."""
