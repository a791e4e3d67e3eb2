"""What the tests stand on: tiny checkpoints, stand-in servers, and ways to run the scripts."""
