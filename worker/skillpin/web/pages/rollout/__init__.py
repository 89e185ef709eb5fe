"""Pages for channels, promotion and revocation."""
