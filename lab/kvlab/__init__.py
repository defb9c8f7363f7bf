"""Experiments on what a real transformer says when it reads a stale KV page."""
