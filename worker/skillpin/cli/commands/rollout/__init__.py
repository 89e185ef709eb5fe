"""Commands for channels, promotion and revocation."""
