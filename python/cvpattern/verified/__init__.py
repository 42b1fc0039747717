"""The default method. docs/verified.md explains it; :mod:`.pipeline` puts its stages together."""
