"""What every setting shares: from an estimate to a verdict, a gate or a leaderboard."""
