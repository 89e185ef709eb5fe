"""Connecting, editing and disconnecting sources, and importing their folders."""
