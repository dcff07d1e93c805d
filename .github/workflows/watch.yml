name: Watch

on:
  schedule:
    - cron: "41 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once could both open the same issue.
concurrency: watch

jobs:
  watch:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        channel: [release, pre, nightly]
    env:
      CHANNEL: ${{ matrix.channel }}
      RLLIB_REPROS_TORCH_INDEX: cpu
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.12"
          enable-cache: false
      - name: Allow network namespaces for ordinary users
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # Only the baseline's packages are used, so one quick repro is enough.
      - name: Take the newest locked cell as the baseline
        continue-on-error: true
        run: uvx nox -s matrix -- tune_space_in_build --cell newest --json baseline.json
      - run: |
          options=(--channel "$CHANNEL" --json "watch-$CHANNEL.json" --markdown watch.md)
          if [ -s baseline.json ]; then options+=(--baseline baseline.json); fi
          uvx nox -s watch -- "${options[@]}"
      - if: ${{ !cancelled() }}
        run: head -c 1000000 watch.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        if: ${{ !cancelled() }}
        with:
          name: watch-${{ matrix.channel }}
          path: watch-*.json

  # This job installs and runs neither Ray nor Torch. It reads the reports as data.
  track:
    needs: watch
    if: ${{ !cancelled() && !github.event.repository.fork }}
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      issues: write # Opens, updates and closes the tracking issues.
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: astral-sh/setup-uv@20cfd1bf945f4377ade1205e4dbc17946fc9a30d # v10.0.1
        with:
          python-version: "3.12"
          enable-cache: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: watch-*
          path: ${{ runner.temp }}/reports
          merge-multiple: true
      - run: uvx nox -s track -- "$RUNNER_TEMP"/reports/watch-*.json
        env:
          GITHUB_TOKEN: ${{ github.token }}
