FROM node:24-bookworm-slim AS node


FROM python:3.11-slim-bookworm AS build

RUN python -m venv /opt/seedgate
ENV PATH=/opt/seedgate/bin:$PATH PIP_NO_CACHE_DIR=1
WORKDIR /source
COPY requirements.lock ./
RUN pip install --require-hashes -r requirements.lock
COPY . ./
RUN pip install --no-deps --no-build-isolation .


FROM python:3.11-slim-bookworm

# The sandbox needs bubblewrap, the embedded model libgomp, and the git MCP server git. Backups need a pg_dump at least
# as new as the server: Debian's is old, so the newest comes from the PostgreSQL project's own repository.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git libgomp1 postgresql-common \
    && /usr/share/postgresql-common/pgdg/apt.postgresql.org.sh -y \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/*

# Most MCP servers are started with npx or uvx.
COPY --from=node /usr/local/bin/node /usr/local/bin/
COPY --from=node /usr/local/lib/node_modules/npm /usr/local/lib/node_modules/npm
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
    && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx \
    && pip install --no-cache-dir "uv>=0.14,<0.15" \
    && pg_dump --version && npx --version && uvx --version

RUN useradd --uid 10001 --create-home seedgate \
    && install -d -o seedgate -g seedgate -m 700 /project /project/.seedgate
COPY --from=build /opt/seedgate /opt/seedgate

# Downloaded models go on the data volume, so that a new container need not fetch them again.
ENV PATH=/opt/seedgate/bin:$PATH PYTHONUNBUFFERED=1 XDG_CACHE_HOME=/project/.seedgate/cache
USER 10001
WORKDIR /project
VOLUME /project/.seedgate
EXPOSE 8321

# A first start may download a model before it serves.
HEALTHCHECK --interval=15s --timeout=5s --start-period=10m \
    CMD ["python", "-c", "from http.client import HTTPConnection as C; c = C('127.0.0.1', 8321); c.request('GET', '/healthz'); exit(c.getresponse().status != 200)"]

# With no project mounted, it writes the starter, set to listen beyond the container's own loopback.
CMD if [ ! -e gateway.yaml ]; then \
        seedgate init && printf '\nhttp: {host: 0.0.0.0}\ndatabase: ${DATABASE_URL:-}\nchroma: ${CHROMA_URL:-}\n' >> gateway.yaml; \
    fi && exec seedgate run
