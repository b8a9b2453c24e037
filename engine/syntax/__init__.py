"""Rule text to syntax trees."""
