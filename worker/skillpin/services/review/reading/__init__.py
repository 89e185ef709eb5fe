"""What spares a reviewer a second reading: folds, viewed marks, and what they or others saw earlier."""
