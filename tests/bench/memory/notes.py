"""Reading an agent's notes, as the library's notes grow a hundredfold."""

import os
import random
from contextlib import closing

from sqlalchemy import select, text

from skillpin.client import Client
from skillpin.domain.search.notes import weigh_note
from skillpin.services.core.database import insert_rows, now
from skillpin_models import Agent, Note, Seat
from tests.bench.measure import show, timed
from tests.support.app import App
from tests.support.cluster import Service
from tests.support.postgres import Postgres

_MOST_IN_A_SEAT = int(1000 * float(os.environ.get("BENCH_SCALE", 1)))
_SEATS = 100
_SAMPLE = 100
_WORDS = [f"word{rank}" for rank in range(1, 5001)]
_FREQUENCIES = [1 / rank for rank in range(1, 5001)]


def notes_at_scale(_server, folder):
    """The seats grow and their number stays. That is the harder way to grow, as a read goes through one seat alone."""
    chance = random.Random(1)
    texts = [_words(chance, 30) for _ in range(_MOST_IN_A_SEAT)]
    reads = {
        "newest": [{}] * _SAMPLE,
        "by thing": [{"about": _thing(number % 10)} for number in range(_SAMPLE)],
        "by relevance": [{"query": _words(chance, 5)} for _ in range(_SAMPLE)],
    }
    with closing(Postgres()) as postgres:
        for database in ("SQLite", "PostgreSQL"):
            medians = []
            for in_a_seat in (max(_MOST_IN_A_SEAT // 100, 10), _MOST_IN_A_SEAT):
                print(f"{_SEATS * in_a_seat:,} notes in {_SEATS} seats, on {database}")
                url = postgres.url(postgres.create()) if database == "PostgreSQL" else None
                with closing(App(folder / f"{database}-{in_a_seat}", url)) as app:
                    _seed(app, texts[:in_a_seat])
                    medians.append(_measure(app, reads))
            for kind in reads:
                ratio = medians[1][kind] / medians[0][kind]
                print(f"  {kind}: {ratio:.1f} times the cost")
                assert ratio <= 3


def _words(chance, count):
    return " ".join(chance.choices(_WORDS, _FREQUENCIES, k=count))


def _thing(number):
    return f"invoice {number}"


def _seed(app, texts):
    """Stores the notes in turns, as seats that work side by side would."""
    app("migrate")
    app("agent", "create", "bot")
    with app.workspace() as workspace, workspace.db.write() as session:
        agent_id = session.scalar(select(Agent.id))
        insert_rows(session, Seat, [{"agent_id": agent_id, "name": f"seat-{number}"} for number in range(_SEATS)])
        seat_ids = session.scalars(select(Seat.id)).all()
        rows = []
        for number, body in enumerate(texts):
            about = _thing(number)
            note = {"number": number + 1, "id": 10**11 + number, "about": about, "about_key": about, "text": body}
            note |= {"weights": weigh_note(about, body), "created_at": now()}
            rows += [note | {"seat_id": seat_id} for seat_id in seat_ids]
        insert_rows(session, Note, rows)
        if not workspace.db.is_sqlite:
            session.execute(text("ANALYZE"))


def _measure(app, reads):
    """Returns the median of each kind of read. Ten seats take turns, so that none stays in a cache."""
    tokens = [app("token", "create", "--agent", "bot", "--seat", f"seat-{number}")["token"] for number in range(10)]
    with closing(Service(app, "serve", "--port", "0", quiet=True)) as service:
        clients = [Client(service.ready().url, token) for token in tokens]
        for client in clients:
            assert all(client.read_notes(**asked[0]).notes for asked in reads.values())
        return {kind: show(kind, _times(clients, asked), "ms") for kind, asked in reads.items()}


def _times(clients, asked):
    turns = zip(clients * len(asked), asked, strict=False)
    return [1000 * timed(lambda client=client, each=each: client.read_notes(**each)) for client, each in turns]
