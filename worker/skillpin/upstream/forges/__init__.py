"""The APIs of GitHub and GitLab, for what Git cannot tell us. No sync depends on their answers."""
