"""From the answers of detectors and defences to the figures of results.json."""
