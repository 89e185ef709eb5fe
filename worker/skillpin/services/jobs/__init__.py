"""Queued work. A job is a row; a message is only a nudge that carries its id."""
