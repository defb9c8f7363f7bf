FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=devel
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X crosstalk/internal/base/version.release=$VERSION" -o /image/usr/local/bin/ ./cmd/crosstalk
RUN mkdir -m 1777 /image/tmp && mkdir /data

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /image/ /
# A new named volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /data /var/lib/crosstalk
USER 65532:65532
WORKDIR /var/lib/crosstalk
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/crosstalk"]
CMD ["serve", "--config", "/etc/crosstalk/crosstalk.yaml"]
