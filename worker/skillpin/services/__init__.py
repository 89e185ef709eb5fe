"""The use cases. They own transactions and audit entries, and return plain views."""
