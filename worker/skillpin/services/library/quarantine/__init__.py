"""What a quarantine means for the rest of the library."""
