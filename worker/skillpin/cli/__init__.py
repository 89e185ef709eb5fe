"""The `skillpin` command.

Each command imports its services when it runs, so that none pays for another's libraries.
"""
