"""The exceptions that simprove raises."""


class ConfigError(ValueError):
    """An argument or a file is wrong. The message gives the place, the cause and the fix."""


class ModelError(RuntimeError):
    """The model cannot be run. Its own exception, if it raised one, is the `__cause__`."""
