"""Tests through the real Codex, Gemini CLI and Copilot CLI clients."""
