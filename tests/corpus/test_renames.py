"""The successors offered in three public histories, beside Git's own rename detection."""

from skillpin.domain.review.renames import sketch, successors


def offered(history, gone, newcomers):
    sides = (
        {name: sketch(folder.content.files, history.read) for name, folder in side.items()}
        for side in (gone, newcomers)
    )
    return set(successors(*sides).items())


def renamed_for_git(history, commit, gone, newcomers):
    """A SKILL.md that Git finds renamed, or that stays in place under a new name and that Git finds half alike."""
    old, new = ({f"{folder.path}/SKILL.md": name for name, folder in side.items()} for side in (gone, newcomers))
    lines = history.git("diff", "--name-status", "-M", "-B/50%", f"{commit}~", commit).decode().splitlines()
    changes = [line.split("\t") for line in lines]
    return {
        (old[paths[0]], new[paths[-1]])
        for status, *paths in changes
        if (status == "M" or status.startswith("R")) and paths[0] in old and paths[-1] in new
    }


def apart_from(skills, others):
    return {name: folder for name, folder in skills.items() if name not in others and folder.content}


def test_within_a_commit_successors_are_the_renames_that_git_finds(histories):
    for name, history in histories.items():
        ours, gits, vanished = set(), set(), 0
        for commit, before, after in history.steps():
            gone, newcomers = apart_from(before, after), apart_from(after, before)
            vanished += len(gone)
            if gone and newcomers:
                ours |= offered(history, gone, newcomers)
                gits |= renamed_for_git(history, commit, gone, newcomers)
        print(f"\n{name}: {vanished} gone, {len(ours)} successors, {len(gits)} renames for Git")
        assert ours == gits
        assert len(ours) == {"obra": 3, "mattpocock": 8, "getsentry": 0}[name]


def test_no_unrelated_skill_is_offered_even_among_all_that_a_repository_holds(histories):
    """Harsher than use: each gone skill is compared with every skill, for as long as it stays gone."""
    later = set()
    for history in histories.values():
        gone = {}
        for _, before, after in history.steps():
            went, came = apart_from(before, after), apart_from(after, before)
            gone = apart_from(gone | went, after)
            if gone and (went or came):
                pairs = offered(history, gone, apart_from(after, {}))
                later |= pairs - offered(history, went, came)
                gone = apart_from(gone, dict(pairs))
    assert later == {
        ("brainstorming-ideas-into-designs", "brainstorming"),
        ("test-driven-development-tdd", "test-driven-development"),
        ("to-issues", "to-tickets"),
    }
