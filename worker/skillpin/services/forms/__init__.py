"""What makes a form safe to send late or twice."""
