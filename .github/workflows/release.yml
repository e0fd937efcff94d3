# Builds the files that `gh extension install` looks for, and attaches them to a draft release.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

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
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install micromamba, which fetches the old glibc
        if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v3
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal
          RUSTUP_TOOLCHAIN=stable scripts/dist "$TARGET"
      - name: Run a whole replan with the file
        run: |
          mkdir "$RUNNER_TEMP/bin"
          cp target/dist/gh-autoforge-* "$RUNNER_TEMP/bin/git-autoforge"
          AUTOFORGE_BIN="$RUNNER_TEMP/bin" scripts/demo
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/dist/gh-autoforge-*
          if-no-files-found: error

  release:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cp LICENSE-APACHE LICENSE-MIT dist
          (cd dist && sha256sum gh-autoforge-* LICENSE-* >checksums.txt)
          gh release create "$GITHUB_REF_NAME" --verify-tag --draft --generate-notes dist/*
