"""The serving engines: the exact ban as a plug-in for each, and what the fixes for them and their grammars share."""
