# A pull request labelled `release` is checked while it is open, and released when it is merged.
# See docs/releasing.md.
name: Release

on:
  pull_request:
    branches: [main]
    types: [opened, reopened, synchronize, labeled, closed]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

defaults:
  run:
    shell: bash

jobs:
  version:
    if: >-
      contains(github.event.pull_request.labels.*.name, 'release')
      && (github.event.action != 'closed' || github.event.pull_request.merged)
    runs-on: ubuntu-latest
    outputs:
      version: ${{ steps.unreleased.outputs.version }}
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - id: unreleased
        run: |
          version=$(cargo xtask unreleased-version)
          echo "version=$version" >> "$GITHUB_OUTPUT"

  checks:
    needs: version
    if: github.event.action == 'closed'
    uses: ./.github/workflows/ci.yml
    with:
      release: true

  # This also runs before the merge, so that a platform that fails stops the release early.
  archive:
    needs: version
    strategy:
      matrix:
        # The Linux program needs a glibc as new as the one that it was built with.
        os: [ubuntu-22.04, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo xtask dist
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: target/dist/
          if-no-files-found: error

  crates-io:
    needs: [checks, archive]
    runs-on: ubuntu-latest
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - id: auth
        uses: rust-lang/crates-io-auth-action@v1
      - run: cargo publish --locked --package orca-model
        env:
          CARGO_REGISTRY_TOKEN: ${{ steps.auth.outputs.token }}

  # Apart from publishing, which cannot be repeated, so that this job alone can be run again.
  github-release:
    needs: [version, crates-io]
    runs-on: ubuntu-latest
    permissions:
      artifact-metadata: write
      attestations: write
      contents: write
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - uses: actions/attest@v4
        with:
          subject-path: dist/*.tar.gz
      - run: gh release create "v$VERSION" dist/* --target "$GITHUB_SHA" --generate-notes
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ needs.version.outputs.version }}
