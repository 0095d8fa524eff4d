"""What each command does, whichever door it came through. Nothing here prints."""
