# A version tag builds an archive, a wheel and an npm package for each platform, and attaches them
# to a draft release.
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
          # Static, so one binary serves glibc and musl systems.
          - target: x86_64-unknown-linux-musl
            runner: ubuntu-24.04
            tags: --compatibility manylinux2014 musllinux_1_2
          - target: aarch64-unknown-linux-musl
            runner: ubuntu-24.04-arm
            tags: --compatibility manylinux2014 musllinux_1_2
          - target: aarch64-apple-darwin
            runner: macos-latest
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: x86_64-pc-windows-msvc
            runner: windows-latest
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: "1.100"
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - name: Install a C compiler for the allocator
        if: endsWith(matrix.target, 'musl')
        run: |
          sudo apt-get update && sudo apt-get install --yes musl-tools
          echo "CC_${TARGET//-/_}=musl-gcc" >> "$GITHUB_ENV"
      - name: Build the binary and its wheel
        run: pipx run maturin build --release --target "$TARGET" --out dist ${{ matrix.tags }}
      - name: Check that the binary runs and matches the tag
        run: |
          version=$("target/$TARGET/release/notyet" --version)
          if [[ $GITHUB_REF_TYPE == tag && $version != "notyet ${GITHUB_REF_NAME#v}" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but the binary says $version"
            exit 1
          fi
      - name: Archive the binary
        run: |
          folder=notyet-$TARGET
          mkdir "$folder"
          cp README.md LICENSE-* "$folder"
          if [[ $RUNNER_OS == Windows ]]; then
            cp "target/$TARGET/release/notyet.exe" "$folder"
            7z a "dist/$folder.zip" "$folder"
          else
            cp "target/$TARGET/release/notyet" "$folder"
            tar -czf "dist/$folder.tar.gz" "$folder"
          fi
      - name: Pack the binary for npm
        run: |
          binary=target/$TARGET/release/notyet
          [[ $RUNNER_OS == Windows ]] && binary=$binary.exe
          node .github/npm/pack.mjs dist "$TARGET" "$binary"
      - name: Pack the npm package that chooses the platform
        if: matrix.target == 'x86_64-unknown-linux-musl'
        run: node .github/npm/pack.mjs dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          merge-multiple: true
      - run: sha256sum notyet-* > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
