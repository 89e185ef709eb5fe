"""How often findings cry wolf: every update in three public histories, all taken to be harmless."""

from collections import Counter

from skillpin.domain.common.limits import Limits
from skillpin.domain.review.findings import find, worst


def worst_of(history, old, new):
    return worst(find(old and old.content.files, new.content.files, history.read, Limits()))


def test_few_updates_raise_an_alarm(histories):
    updates, arrivals = Counter(), Counter()
    for history in histories.values():
        known = dict(next(iter(history.skills.values())))
        for _, _, after in history.steps():
            for name, folder in after.items():
                if folder.content and (old := known.get(name)) != folder:
                    if not old or not old.content:
                        arrivals[worst_of(history, None, folder)] += 1
                    elif old.digest != folder.digest:
                        updates[worst_of(history, old, folder)] += 1
                    known[name] = folder
    print(f"\n{updates.total()} updates: {dict(updates)}\n{arrivals.total()} arrivals: {dict(arrivals)}")
    assert updates.total() > 600
    assert 0 < updates["danger"] <= 0.02 * updates.total()
    assert updates["danger"] + updates["warning"] <= 0.15 * updates.total()
