# Untested: this has not been run. From the checkout:
#   REDTAIL_TOKEN=… REDIS_PASSWORD=… docker compose -f deploy/compose.yaml up
# The password goes into a URL, so make it of letters and digits. Both ports are open to this machine alone.
name: redtail

services:
  redtail:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      REDTAIL_REDIS: redis://:${REDIS_PASSWORD:?choose a password for Redis}@redis:6379
      REDTAIL_TOKEN: ${REDTAIL_TOKEN:?choose the token that signs in}
    ports: ["127.0.0.1:7100:7100"]
    volumes: ["redtail:/data"]
    depends_on: [redis]
    init: true
    restart: unless-stopped
    stop_grace_period: 20s

  redis:
    image: redis:8
    command: ["redis-server", "--appendonly", "yes", "--requirepass", "${REDIS_PASSWORD}"]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    restart: unless-stopped

volumes:
  redtail:
  redis:
