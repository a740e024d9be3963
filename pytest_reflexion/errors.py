"""The one exception that users are meant to read."""


class UserError(Exception):
    """Bad input or a broken set-up. The message says what happened and what to do next."""
