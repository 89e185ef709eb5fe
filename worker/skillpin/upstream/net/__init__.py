"""HTTP requests, the guard on addresses, and the error codes for what goes wrong."""
