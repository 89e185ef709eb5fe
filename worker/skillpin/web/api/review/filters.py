"""The query parameters that filter the queue, its groups and its renames alike."""

from typing import Annotated

from fastapi import Depends, Query

from skillpin.services.review.queue import QueueFilter


async def _queue_filter(
    skill: Annotated[list[str] | None, Query(description="Only these skills.")] = None,
    source: str | None = None,
    owner: str | None = None,
    assignee: str | None = None,
    mine: bool = False,
    all: Annotated[bool, Query(description="Add what is muted or snoozed.")] = False,
) -> QueueFilter:
    return QueueFilter(skill or (), source, owner, mine, assignee=assignee, deferred=None if all else False)


Filtering = Annotated[QueueFilter, Depends(_queue_filter)]
