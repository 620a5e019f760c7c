# Temper in a container; see docs/install.md. The image of its sandbox is docker/Dockerfile.
#
#   docker build -t temper .
#   docker build -t temper-server --target server .
FROM --platform=$BUILDPLATFORM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION=""
RUN CGO_ENABLED=0 GOARCH="${TARGETARCH}" go build -trimpath -ldflags "-s -w -X temper/internal/version.stamped=${VERSION}" -o /temper ./cmd/temper

FROM debian:trixie-slim AS base
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 10001 temper \
    && install -d -m 1777 /state
COPY --from=build /temper /usr/local/bin/temper
# Any user can make a private folder in /state, so that --user works.
ENV TEMPER_HOME=/state/temper
VOLUME /state
USER 10001:10001
# tini collects the processes that outlive their parents.
ENTRYPOINT ["tini", "--", "temper"]

FROM base AS server
WORKDIR /home/temper
EXPOSE 4567
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:4567/health"]
CMD ["serve", "--host=0.0.0.0", "--port=4567"]

FROM base AS cli
WORKDIR /project
CMD ["--help"]
