"""Writing skills: local ones, and what every edit of a skill's files shares."""
