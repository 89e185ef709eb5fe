"""What is new in an update: the lines that can be folded, and the signature that tells two edits apart."""
