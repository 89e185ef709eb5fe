"""An actor for tests that call a use case directly."""

from skillpin.services.core.access import Actor

ADMIN = Actor.at_the_command_line("test")
