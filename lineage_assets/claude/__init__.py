"""Every request to Claude: what may be sent, what it costs, and what is kept. Only `sdk` needs the extra."""
