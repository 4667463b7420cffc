"""Runs isograd and its peers on the same data, and reports each speed target as met or not."""
