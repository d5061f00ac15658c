"""Map matching: from GPS pings to the edges that were driven, and when."""
