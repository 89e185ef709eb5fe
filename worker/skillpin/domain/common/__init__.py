"""Text, names, units and limits, which every feature uses."""
