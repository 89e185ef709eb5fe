"""The library, a skill's pages and the editor."""
