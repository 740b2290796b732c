"""What each command does, once `flows.cli` has read its flags."""
