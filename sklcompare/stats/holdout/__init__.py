"""The posterior of a difference between two models' scores on a held-out set."""
