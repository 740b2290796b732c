"""The committee behind `auto`: its members, their validation and their weights."""
