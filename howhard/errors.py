class HowhardError(ValueError):
    """A mistake that the user can mend. Its message is one line that names the cause, shown without a traceback."""


class StorageUnavailable(OSError):
    """The bucket is down, out of reach or throttling. That passes, so people wait and jobs try again."""


class Busy(Exception):
    """What was asked for is being changed, and will be there shortly. Its message is for the page."""
