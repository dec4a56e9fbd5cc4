name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-latest, target: x86_64-apple-darwin }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      # On Linux this builds against an old glibc, so the binary runs on any current distribution.
      - name: Build the wheel and its binary
        uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --out wheels

      - name: Pack the binary
        env:
          TARGET: ${{ matrix.target }}
        run: |
          mkdir dist kubeseer
          cp wheels/*.whl dist/
          cp LICENSE README.md kubeseer/
          if [ "$RUNNER_OS" = Windows ]; then
            cp "target/$TARGET/release/kubeseer.exe" kubeseer/
            7z a "dist/kubeseer-$TARGET.zip" kubeseer
          else
            cp "target/$TARGET/release/kubeseer" kubeseer/
            tar -czf "dist/kubeseer-$TARGET.tar.gz" kubeseer
          fi

      - name: Try the binary
        if: matrix.target != 'x86_64-apple-darwin'
        run: |
          kubeseer/kubeseer check --fail-on never --format concise testdata/example | grep replicas-fight-hpa
          if [ "$GITHUB_REF_TYPE" = tag ]; then
            test "$(kubeseer/kubeseer --version)" = "kubeseer ${GITHUB_REF_NAME#v}"
          fi

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true

      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum kubeseer-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes kubeseer-* SHA256SUMS
