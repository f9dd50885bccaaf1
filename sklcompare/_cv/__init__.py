"""Recipes, compared by cross-validation."""
