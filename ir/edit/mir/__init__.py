"""Applies actions to Machine IR."""
