"""What becomes of a revision after its adoption: channels, promotion and revocation."""
