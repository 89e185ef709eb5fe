"""Looking after an installation: health checks, metrics, backups and clean-up."""
