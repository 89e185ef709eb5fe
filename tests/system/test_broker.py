"""The worker's connection to Redis."""

from contextlib import closing

from skillpin.settings import load_settings
from skillpin.tasks.broker import BACKGROUND, make_app
from tests.support.cluster import RedisServer


def test_a_message_can_be_acknowledged_after_its_connection_is_gone():
    """Celery acknowledges a job that outlasted a restart of Redis, and an error there would end the worker."""
    with closing(RedisServer()) as redis:
        settings = load_settings({"SKILLPIN_REDIS_URL": redis.url, "SKILLPIN_DATABASE_URL": "postgresql://unused/db"})
        connection = make_app(settings).connection_for_read()
        queue = connection.SimpleQueue(BACKGROUND)
        queue.put("a job")
        message = queue.get_nowait()
        redis.stop()
        connection.collect()
        message.ack()
    assert message.acknowledged
