name: test

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  sessions:
    runs-on: ubuntu-latest
    outputs:
      list: ${{ steps.list.outputs.list }}
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - id: list
        name: Read the environments from compat_matrix.toml
        env:
          WEEKLY: ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && 'latest upstream v4_programs v4_mixin' || '' }}
        run: |
          read -ra weekly <<< "$WEEKLY"
          list=$(uvx nox --list --json -s lint tests across_releases sanitize sanitize_threads packaging heavy "${weekly[@]}" | jq -c '[.[].session]')
          echo "list=$list" >> "$GITHUB_OUTPUT"

  test:
    needs: sessions
    name: ${{ matrix.session }}
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      max-parallel: 6 # the Hub limits anonymous requests
      matrix:
        session: ${{ fromJSON(needs.sessions.outputs.list) }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5 # nox has uv fetch the other Pythons of compat_matrix.toml
        with:
          python-version: "3.11"
      - uses: actions/cache@v4
        with:
          path: build/checkpoints
          key: checkpoints-${{ hashFiles('tests/checkpoints.py') }}
      - run: python -m pip install nox uv
      - run: nox -s "$SESSION"
        env:
          SESSION: ${{ matrix.session }}
