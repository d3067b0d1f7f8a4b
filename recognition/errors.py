class BadInput(Exception):
    """A file that cannot be used. The message is one line for the user; the caller adds the file's name."""
