"""The settings file: one YAML document of sources, teams, channels, agents and the policy."""
