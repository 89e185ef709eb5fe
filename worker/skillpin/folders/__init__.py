"""Write and check folders of skills on this machine. Nothing here loads the server's libraries."""
