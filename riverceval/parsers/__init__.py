"""From a reply to findings. `replies.py` is the way in, and loads only once a reply comes as text."""
