"""The estimate of a difference on held-out rows: in closed form, or by the bootstrap."""
