"""Tokens for Git hosts, and the encryption of every stored secret."""
