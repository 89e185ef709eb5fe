"""The releases that sources have followed, and what a review says of them."""
