"""What a reviewer is shown: diffs, findings and renames."""
