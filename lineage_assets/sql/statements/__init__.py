"""What each parsed statement writes, and how that changes what later statements see."""
