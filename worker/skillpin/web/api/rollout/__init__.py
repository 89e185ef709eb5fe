"""Routes for channels, promotion and revocation."""
