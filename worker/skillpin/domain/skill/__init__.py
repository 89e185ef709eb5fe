"""What a skill is: its folder, its SKILL.md, its files and its digest."""
