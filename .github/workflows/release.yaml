name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  binary:
    strategy:
      matrix:
        include:
          - {platform: linux-amd64, runner: ubuntu-24.04}
          - {platform: linux-arm64, runner: ubuntu-24.04-arm}
          - {platform: darwin-amd64, runner: macos-15-intel}
          - {platform: darwin-arm64, runner: macos-15}
          - {platform: windows-amd64, runner: windows-2022, suffix: .exe}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      BINARY: dist/${{ matrix.platform }}/syncwaves${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      # macOS links every program to its system library; all else is static.
      - name: Build
        env:
          RUSTFLAGS: -C target-feature=+crt-static
          SUFFIX: ${{ matrix.suffix }}
        run: |
          target=$(rustc --print host-tuple)
          cargo build --release --locked --bin syncwaves --target "$target"
          mkdir -p "$(dirname "$BINARY")"
          cp "target/$target/release/syncwaves$SUFFIX" "$BINARY"
      - name: Try it
        run: '"$BINARY" <kustomization-examples/plugin/releases.yaml | grep dependsOn'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: ${{ env.BINARY }}

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
      - uses: docker/setup-buildx-action@v3
      - name: Pack the binaries and the image
        run: |
          chmod +x dist/*/*
          mkdir release
          for folder in dist/*; do
            cp LICENSE "$folder"
            tar -czf "release/syncwaves-$GITHUB_REF_NAME-${folder#dist/}.tar.gz" -C "$folder" .
          done
          docker buildx build --target prebuilt --platform linux/amd64,linux/arm64 --tag "syncwaves:$GITHUB_REF_NAME" \
            --output "type=oci,dest=release/syncwaves-$GITHUB_REF_NAME-image.tar" .
          (cd release && sha256sum syncwaves-* >SHA256SUMS)
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/*
