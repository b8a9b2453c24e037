"""Actions. What the formats share is here, and mir/ and ll/ each edit their own text."""
