"""Layout analysis: the ground of a page or figure, its type, and the pictures on it."""
