"""Everything that needs torch. Adapters import it inside their methods, so that other commands start fast."""
