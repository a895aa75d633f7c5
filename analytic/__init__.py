"""Basis functions and closed forms. Φ is N × D; α and β are precisions."""
