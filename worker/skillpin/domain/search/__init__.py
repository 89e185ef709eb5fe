"""Search without a database: terms, their weights, postings and fragments."""
