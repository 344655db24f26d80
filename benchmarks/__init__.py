"""Speed and size, each measured beside something else in the same run. Run `make bench`."""
