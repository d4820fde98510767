"""Runs real coding agents against a scripted model, in scratch projects."""
