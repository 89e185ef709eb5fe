"""Outcomes of real work, which evaluators post after a revision is adopted. They never move a pin."""
