"""Bringing the library in step with a source. Start reading at `pipeline.py`."""
