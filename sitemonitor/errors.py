from django.core.exceptions import ValidationError


class Conflict(ValidationError):
    """A sound request that what is already stored stands against. The message tells the user what to do."""
