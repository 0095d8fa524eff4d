"""Every git call. A user's repository is only ever read."""
