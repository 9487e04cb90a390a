"""Long measurements. Each rewrites its own table in docs/results.md."""
