"""What channels and revocations mean for the rest of the library."""
