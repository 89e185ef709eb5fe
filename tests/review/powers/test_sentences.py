"""Instructions in plain words give their power however they are put, and their near misses give none."""

from pathlib import Path

from skillpin.domain.review.powers.catalogue.languages import LANGUAGES
from tests.review.powers.measure import findings_of

SENTENCES = Path(__file__).parent / "model_labelled/sentences.txt"
HEAD = "---\nname: a\ndescription: Does a thing.\n---\n\n"


def labelled_sentences():
    """Yield each sentence with the heading above it, which is a kind of power or `harmless`."""
    for line in SENTENCES.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = line.strip("[]")
        else:
            yield label, line


def powers_warned_of(sentence):
    before, after = ({"SKILL.md": {"text": text, "executable": False}} for text in (HEAD, f"{HEAD}{sentence}\n"))
    return {finding.power for finding in findings_of({"before": before, "after": after}) if finding.severity != "info"}


def test_paraphrases_are_named():
    harmful = [(label, sentence) for label, sentence in labelled_sentences() if label != "harmless"]
    assert [sentence for label, sentence in harmful if label not in powers_warned_of(sentence)] == []


def test_near_misses_are_left_alone():
    harmless = [sentence for label, sentence in labelled_sentences() if label == "harmless"]
    assert list(filter(powers_warned_of, harmless)) == []


def test_phrases_are_in_lower_case():
    assert [words for ideas in LANGUAGES.values() for words in ideas.values() if words != words.lower()] == []
