# Build from the repository's root: docker build -f deploy/Dockerfile -t skillpin:local .
# Another base must be Debian, with Python 3.11 or later and a pip that may install into it.
ARG BASE=python:3.11-slim-bookworm
FROM $BASE

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/skillpin skillpin

COPY requirements.txt /src/
RUN pip install --no-cache-dir -r /src/requirements.txt

COPY pyproject.toml README.md /src/
COPY models /src/models
COPY worker /src/worker
RUN pip install --no-cache-dir --no-deps /src && rm -rf /src

USER 10001
ENV SKILLPIN_HOME=/var/lib/skillpin
WORKDIR /var/lib/skillpin
EXPOSE 8470
# Git's helper processes need someone to reap them when a call is killed.
ENTRYPOINT ["tini", "-s", "--"]
CMD ["skillpin", "serve", "--host", "0.0.0.0"]
