"""Automatic subject headings and class marks for a library's e-books."""
