"""The SQL expressions that say whether a skill is in use."""

from sqlalchemy import case, exists, func, select

from skillpin.services.core.agent_sets import IS_OR_WOULD_BE_IN_A_SET
from skillpin.services.core.database import NOW
from skillpin_models import Deferral, Feed, PulledSkill, Skill

IS_LIVE_FEED = Feed.expires_at.is_(None) | (Feed.expires_at > NOW)
WAS_PULLED = exists().where(PulledSkill.skill_id == Skill.id).correlate_except(PulledSkill)
_IS_IN_LIBRARY_FEED = Skill.approved & exists(select(Feed.id).where(Feed.agent_id.is_(None), IS_LIVE_FEED))
UNUSED = 2
_PULLED = select(PulledSkill.machines).where(PulledSkill.skill_id == Skill.id).correlate_except(PulledSkill)
MACHINES = _PULLED.scalar_subquery()
"""How many machines report a skill. It is null for one that was never pulled."""
_USE_IF_PULLED = _PULLED.with_only_columns(case((PulledSkill.machines > 0, 0), else_=1)).scalar_subquery()
_USE_WITHOUT_AGENTS = func.coalesce(_USE_IF_PULLED, case((_IS_IN_LIBRARY_FEED, 1), else_=UNUSED))
USE = case((IS_OR_WOULD_BE_IN_A_SET, 0), else_=_USE_WITHOUT_AGENTS)
"""A skill's place in the queue by its use: on an agent or a machine, handed out in another way, or unused."""
IS_MUTE_IN_FORCE = Deferral.muted & (USE == UNUSED)
"""A mute holds only while nothing uses its skill. The query must join the two."""
