"""What can go wrong."""


class Error(Exception):
    """Any failure of poplake."""


class UsageError(Error, ValueError):
    """The request is at fault: an option, a name or the SQL."""


class InputError(Error):
    """An input or the lake could not be used. Other inputs of the same call have been taken."""


class LakeWarning(UserWarning):
    """Something puts a result in doubt."""
