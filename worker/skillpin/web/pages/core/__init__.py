"""What all pages share: the request, its form, and rendering."""
