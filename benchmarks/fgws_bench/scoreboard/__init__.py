"""What gets past a filter's guard, and past what its operator would otherwise do."""
