"""Asking Redis whether it can serve as the queue."""

from contextlib import ExitStack, suppress
from typing import Any

from redis import AuthenticationError, Redis, RedisError, Sentinel

from skillpin.domain.common.redis_address import NO_CLUSTER, RedisAddress
from skillpin.errors import Refusal


class RedisDown(Refusal):
    """Redis does not answer now, but may later."""

    def __init__(self, error: Exception) -> None:
        super().__init__("redis_failed", f"Redis does not answer ({error}). Start it, or check SKILLPIN_REDIS_URL.")


def redis_info(address: RedisAddress) -> dict[str, Any]:
    """Return Redis's report on itself. Refuse a server that is down, or that can never work with this address."""
    try:
        with ExitStack() as stack:
            info: dict[str, Any] = _connect(address, stack).info()
    except (RedisError, OSError) as error:
        raise _classify(error) from None
    if info.get("cluster_enabled"):
        raise Refusal("redis_failed", f"{NO_CLUSTER}.")
    if info.get("redis_mode") == "sentinel":
        raise Refusal("redis_failed", "SKILLPIN_REDIS_URL names a Sentinel. Write sentinel://HOST?master_name=NAME.")
    return info


def require_usable_redis(address: RedisAddress) -> None:
    """Refuse a Redis that can never work. One that is only down passes, since jobs wait in the database meanwhile."""
    with suppress(RedisDown):
        redis_info(address)


def _connect(address: RedisAddress, stack: ExitStack) -> Redis:
    options: dict[str, Any] = {
        "db": address.database,
        "username": address.username,
        "password": address.password,
        "socket_timeout": 2,
        "socket_connect_timeout": 2,
        "retry": None,
        "ssl": bool(address.tls_options),
        **address.tls_options,
    }
    host, port = address.servers[0]
    if address.master_name:
        sentinels: Any = Sentinel(address.servers, sentinel_kwargs=address.sentinel_options)
        for client in sentinels.sentinels:
            stack.enter_context(client)
        host, port = sentinels.discover_master(address.master_name)
    redis = Redis(host, port, **options)
    stack.callback(redis.close)
    return redis


def _classify(error: Exception) -> Refusal:
    text = str(error)
    if "cluster mode" in text:  # A cluster refuses to select any database but 0.
        return Refusal("redis_failed", f"{NO_CLUSTER}.")
    if isinstance(error, AuthenticationError):
        return Refusal("redis_failed", f"Redis refused the login ({text}). Check the password in SKILLPIN_REDIS_URL.")
    if "CERTIFICATE_VERIFY_FAILED" in text:
        advice = "Check the host's name. If the certificate comes from a private authority, set SKILLPIN_CA_FILE."
        return Refusal("redis_failed", f"The certificate of Redis is not trusted ({text}). {advice}")
    return RedisDown(error)
