"""Figures, in one style, shared by results, lessons and the gallery."""
