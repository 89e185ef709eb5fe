"""Give skills to an agent that you build. Importing this package loads nothing but the standard library."""

from skillpin.client.evaluator import Evaluator
from skillpin.client.notes import Note, Notes
from skillpin.client.sandbox import LocalSandbox, Sandbox
from skillpin.client.skill import Skill
from skillpin.client.skill_set import SkillSet
from skillpin.client.snapshots import Client
from skillpin.client.working import read_folders
from skillpin.errors import Refusal
from skillpin.folders.writing import Content

__all__ = [
    "Client",
    "Content",
    "Evaluator",
    "LocalSandbox",
    "Note",
    "Notes",
    "Refusal",
    "Sandbox",
    "Skill",
    "SkillSet",
    "read_folders",
]
