# Copy .env.example to .env, fill it in, and run `docker compose up --build --detach` in this folder.
name: odigraph

x-odigraph: &odigraph
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    neo4j:
      condition: service_healthy

x-store: &store
  ODIGRAPH_STORE: bolt://neo4j:7687
  NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in .env}

services:
  odigraph:
    <<: *odigraph
    environment:
      <<: *store
      ODIGRAPH_TOKEN: ${ODIGRAPH_TOKEN:?Set ODIGRAPH_TOKEN in .env}
      ODIGRAPH_ALLOWED_HOSTS: ${ODIGRAPH_ALLOWED_HOSTS:-}
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/live')"]
      interval: 30s

  harvest:
    <<: *odigraph
    entrypoint: [sh, /harvest-daily.sh]
    environment:
      <<: *store
      HARVEST_ARGUMENTS: ${HARVEST_ARGUMENTS:-/inputs}
      HARVEST_AT: ${HARVEST_AT:-02:30}
      TZ: ${TZ:-UTC}
      ODIGRAPH_DB_PASSWORD: ${ODIGRAPH_DB_PASSWORD:-}
    volumes:
      - ./harvest-daily.sh:/harvest-daily.sh:ro
      - ${INPUTS:?Set INPUTS in .env}:/inputs:ro
      - harvest-cache:/data
    # An odigraph.toml is taken from here.
    working_dir: /inputs

  neo4j:
    image: neo4j:5.26.30-community
    restart: unless-stopped
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in .env}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_server_memory_heap_max__size: 512m
      NEO4J_server_memory_pagecache_size: 1g
      # Every harvest rewrites the whole graph, and Community has no backup that would use old logs.
      NEO4J_db_tx__log_rotation_retention__policy: keep_none
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["neo4j-data:/data"]
    healthcheck:
      test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:7474"]
      interval: 5s
      start_period: 2m

volumes:
  harvest-cache:
  neo4j-data:
