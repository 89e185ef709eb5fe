"""Commands that read and change the library."""
