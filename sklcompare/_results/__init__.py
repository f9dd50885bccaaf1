"""What users hold: the pair and the leaderboard, with their reports and shared Displays."""
