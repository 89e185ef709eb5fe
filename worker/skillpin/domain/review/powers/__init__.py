"""What a revision lets an agent do."""
