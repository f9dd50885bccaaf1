"""Fitted models, their predictions or their grades, compared on a held-out set."""
