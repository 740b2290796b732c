"""Many runs over time: schedules, the model registry, the history and the stack of servers."""
