"""What every script shares as a program: flags, messages, errors, exits and child processes."""
