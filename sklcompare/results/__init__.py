"""Records in, comparisons and leaderboards out."""
