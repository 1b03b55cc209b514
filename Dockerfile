# docker build --build-arg VERSION=v1.0.0 -t codemode .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH release/build.sh /out/notices \
 && mv /out/notices/codemode /out/ \
 && mkdir /out/data

# The base adds CA certificates, /tmp and the user 65532 to an empty image.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/codemode /codemode
COPY --from=build /out/notices /usr/share/doc/codemode
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV CODEMODE_CONFIG=/etc/codemode/codemode.yaml CODEMODE_DATA_DIR=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/codemode"]
CMD ["serve", "--http", ":8080"]
