name: Tests

on:
  push:
    paths-ignore: ["nightly/**"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: tests-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    env:
      FORECAST_CACHE: /home/runner/.cache/two-seventy
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - uses: actions/cache@v6
        with:
          path: ${{ env.FORECAST_CACHE }}/stan
          key: tests-stan-${{ runner.os }}-${{ hashFiles('stan/**', 'forecast/inference/stan/toolchain.py') }}
          restore-keys: tests-stan-${{ runner.os }}-
      - run: make lint
      - run: make test

  workflows:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
