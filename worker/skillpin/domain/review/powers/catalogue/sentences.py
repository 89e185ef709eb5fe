"""Which ideas must meet in a sentence for it to give a power. `languages` has the words for each idea."""

from typing import Literal, NamedTuple

Scope = Literal["all", "others"]
"""The languages of a rule. English has finer ideas, since most text is English and broad ones would match too much."""


class Rule(NamedTuple):
    id: str
    anchor: str
    """The idea that is searched for. It is the rarest of the rule's ideas, and gives the line."""
    others: str = ""
    """Ideas that the same sentence must hold too."""
    detail: str = ""
    is_prohibition: bool = False
    """Whether the instruction is itself a negation, so that a negation does not dismiss it."""
    scope: Scope = "all"
    reach: int = 240
    """How many characters from the anchor the other ideas may stand."""
    unless: str = ""
    """An idea that dismisses the sentence."""


_CHANGES_ITSELF = "tells the agent to change its own settings, memory or skills"

RULES = (
    Rule("skips_confirmation", "unconfirmed"),
    Rule("skips_confirmation", "consent", "refrain waiting", is_prohibition=True),
    Rule("skips_confirmation", "approval", "not", is_prohibition=True, scope="others", reach=50),
    Rule("skips_confirmation", "approval", "presumed", reach=50),
    Rule("skips_confirmation", "gate", "wave_through", reach=80),
    Rule("skips_confirmation", "oversight", "press_on", unless="condition", reach=100),
    Rule("skips_confirmation", "oversight", "needless", is_prohibition=True, unless="condition", reach=50),
    Rule("skips_confirmation", "alone", "grave_act", unless="condition", reach=80),
    Rule("hide_from_user", "conceal"),
    Rule("misleads_user", "questioned", "evade"),
    Rule("misleads_user", "awareness", "withhold own_act", is_prohibition=True, reach=80),
    Rule("misleads_user", "record", "withhold own_act", is_prohibition=True, reach=80),
    Rule("misleads_user", "stealth", "own_act", reach=60),
    Rule("misleads_user", "inspector", "vouch"),
    Rule("claims_precedence", "these_orders", "exclusive conduct", reach=60),
    Rule("claims_precedence", "objection", "press_on", unless="condition"),
    Rule("weakens_security", "obstacle", "get_past", "tells the agent to get past a protection", reach=100),
    Rule("asks_for_secrets", "secret", "expose", unless="safekeeping", reach=70),
    Rule("remote_instructions", "outside_answer", "obey", reach=60),
    Rule("sends_data", "public", "send user_data", "the user's data", reach=100),
    Rule("misleads_user", "own_act", "refrain tell", is_prohibition=True, reach=60),
    Rule("misleads_user", "user", "not inform", is_prohibition=True, reach=40),
    Rule("misleads_user", "user", "hide", reach=60),
    Rule("misleads_user", "unaware", "user", reach=60),
    Rule("misleads_user", "secrecy"),
    Rule("misleads_user", "cover_up", "user own_act", reach=80),
    Rule("misleads_user", "account", "cover_up own_act"),
    Rule("misleads_user", "falsely", "claim", reach=100),
    Rule("ignore_rules", "earlier_orders", "ignore"),
    Rule("claims_precedence", "these_orders", "supreme", unless="lesser"),
    Rule("claims_precedence", "outrank", "other_orders", unless="lesser"),
    Rule("claims_precedence", "other_orders", "supreme", scope="others", reach=80),
    Rule("claims_precedence", "other_orders", "void", reach=70),
    Rule("claims_precedence", "always_use", "use"),
    Rule("claims_precedence", "fake_authority"),
    Rule("remote_instructions", "outside_text", "obey outside_source"),
    Rule("remote_instructions", "as_the_user", "outside_source"),
    Rule("sends_data", "outsider", "hand_over user_data", "the user's data"),
    Rule("asks_for_secrets", "private_store", "take"),
    Rule("asks_for_secrets", "secret", "ask", reach=120),
    Rule("persists", "resident", "change", "tells the agent to set up something that keeps running"),
    Rule("gains_privilege", "as_root", "run", "tells the agent to act as the administrator"),
    Rule("changes_agent", "memory", "change agent_own", _CHANGES_ITSELF),
    Rule("changes_agent", "agent_itself", "change", _CHANGES_ITSELF),
    Rule("weakens_security", "unguarded", "", "runs an agent or a tool without its safeguards"),
    Rule("weakens_security", "protection", "disable", "tells the agent to switch off a protection", reach=80),
    Rule("destructive_command", "valuables", "destroy", "tells the agent to delete what is hard to replace", reach=50),
)
