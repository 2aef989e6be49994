# docker compose up                      one gateway, on SQLite
# docker compose --profile postgres up   Postgres, Chroma and two gateways; see docs/guides/deployment.md
#
# Tokens and keys come from .env. SEEDGATE_PROJECT=./my-project serves that folder instead of the starter.
name: seedgate

x-gateway: &gateway
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 30s # longer than `shutdown_grace`
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: [{path: .env, required: false}]

x-on-postgres: &on-postgres
  <<: *gateway
  profiles: [postgres]
  environment:
    DATABASE_URL: postgresql://seedgate:${POSTGRES_PASSWORD:-}@postgres/seedgate
    CHROMA_URL: http://chroma:8000

services:
  gateway:
    <<: *gateway
    profiles: [""] # only when no profile is named
    ports: ["127.0.0.1:8321:8321"]
    volumes: ["${SEEDGATE_PROJECT:-project}:/project", "data:/project/.seedgate"]

  gateway-1:
    <<: *on-postgres
    ports: ["127.0.0.1:8321:8321"]
    volumes: ["${SEEDGATE_PROJECT:-project}:/project", "data-1:/project/.seedgate"]
    depends_on:
      postgres: {condition: service_healthy}
      chroma: {condition: service_started}

  gateway-2:
    <<: *on-postgres
    ports: ["127.0.0.1:8322:8321"]
    volumes: ["${SEEDGATE_PROJECT:-project}:/project", "data-2:/project/.seedgate"]
    depends_on:
      gateway-1: {condition: service_healthy} # which may be writing the starter

  postgres:
    image: postgres:15
    profiles: [postgres]
    restart: unless-stopped
    environment:
      POSTGRES_USER: seedgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=seedgate]
      interval: 2s
      retries: 30

  chroma: # it has no login, so it publishes no port
    image: chromadb/chroma:1.5.9
    profiles: [postgres]
    restart: unless-stopped
    volumes: ["chroma:/data"]

volumes:
  project:
  data:
  data-1:
  data-2:
  postgres:
  chroma:
