"""What every use case needs: the database, permissions, the audit trail, lookups and paging."""
