ARG RUST_IMAGE=rust:1.95

# kustomize runs a function with `--user nobody`, so the image has to know that name.
FROM scratch AS base
COPY packaging/passwd /etc/passwd
USER nobody
ENTRYPOINT ["/syncwaves"]

# From a static binary that is already built; pulls nothing. See scripts/build-image.
FROM base AS prebuilt
ARG TARGETARCH
COPY dist/linux-${TARGETARCH}/syncwaves /syncwaves

FROM ${RUST_IMAGE} AS build
WORKDIR /source
COPY . .
RUN scripts/build-static /syncwaves

FROM base
COPY --from=build /syncwaves /syncwaves
