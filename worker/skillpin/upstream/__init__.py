"""Everything that talks to other servers. Their libraries' exceptions are translated here into our own."""
