# Build from the repository root: docker build -f compose/Dockerfile .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -o /out/yarnlab ./cmd/yarnlab \
 && mkdir -p /empty/runs /empty/jetstream /empty/secret

FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/yarnlab /usr/local/bin/yarnlab
# A new volume inherits the owner of the directory on which it is mounted.
COPY --from=build --chown=65532:65532 /empty/ /data/
USER 65532:65532
ENTRYPOINT ["yarnlab"]
