"""Records results, and replays them."""
