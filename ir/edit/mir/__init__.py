"""Writes MIR for the editor."""
