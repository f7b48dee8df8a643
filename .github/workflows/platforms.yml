name: Platforms

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.100"

defaults:
  run:
    shell: bash

jobs:
  replays:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --no-self-update --profile minimal "$RUSTUP_TOOLCHAIN"
      - name: Build the three programs, and their archive
        run: scripts/release
      - name: Verify every replay and script
        run: target/release/teeter verify replays --sync-test
      - uses: actions/upload-artifact@v7
        with:
          name: teeter-${{ matrix.os }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.zip

  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --no-self-update --profile minimal --component clippy "$RUSTUP_TOOLCHAIN"
      - name: Run the tests. Those that need a display are compiled only on Linux
        run: scripts/test
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings

  browser:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      CHROMIUM: google-chrome
      FIREFOX: firefox
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --no-self-update --profile minimal "$RUSTUP_TOOLCHAIN"
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: scripts/browser-test
      - uses: actions/upload-artifact@v7
        with:
          name: site
          path: target/site
