"""A checked program to a relational plan: how rows are stored, and in which order each rule looks them up."""
