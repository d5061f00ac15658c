"""Learning from trips of which only the total duration is known, with or without the path."""
