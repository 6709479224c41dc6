"""Speed, displacement and direction."""
