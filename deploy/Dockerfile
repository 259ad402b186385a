# From the top of the repository: docker build -f deploy/Dockerfile -t poplake .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /usr/local && strip /usr/local/bin/poplake

FROM debian:bookworm-slim
# git is for --auto-labels, and curl for health checks.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl git \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 poplake
COPY --from=build /usr/local/bin/poplake /usr/local/bin/
COPY deploy/nightly.sh /usr/local/bin/
USER poplake
WORKDIR /home/poplake
CMD ["poplake", "--help"]
