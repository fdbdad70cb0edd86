"""Ruby, with RSpec, minitest and test-unit."""
