"""How fixes are chosen, attached and detached."""
