"""Reviews by several people: who is to review, who has signed, and who still can."""
