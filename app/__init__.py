"""The web process: REST, event streams and pages. It never imports torch."""
