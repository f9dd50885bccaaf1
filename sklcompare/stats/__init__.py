"""Arrays in, frozen test results out."""
