"""A server on loopback that passes requests on to the API, records them, and can spoil the answers."""

from contextlib import closing, contextmanager

from tests.support.http_server import HttpServer, Response


@contextmanager
def relay_to(web):
    with closing(HttpServer()) as relay:
        client = web.stranger().client

        def answer(request):
            url, headers = f"{request.path}?{request.query}", dict(request.headers)
            reply = client.request(request.method, url, content=request.body, headers=headers)
            return Response(reply.status_code, reply.content)

        relay.answer = answer
        yield relay
