"""Maximum entropy and alignment."""
