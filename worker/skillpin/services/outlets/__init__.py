"""The ways in which agents get pinned skills. Each reads through `library/served.py`."""
