"""What GitHub and GitLab know and Git does not. No sync depends on an answer."""
