name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  shard:
    name: ${{ matrix.releases }}, shard ${{ matrix.group }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # A new release may stay faulty for weeks. The diff goes red on the night that it arrives.
    continue-on-error: ${{ matrix.releases == 'newest' }}
    strategy:
      fail-fast: false
      matrix:
        releases: [pinned, newest]
        group: [1, 2, 3]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Run
        # Less than the job's limit, which leaves time to upload what a hung run finished.
        timeout-minutes: 110
        env:
          LAYERCHECK_UNPINNED: ${{ matrix.releases == 'newest' && '1' || '' }}
        run: ci/nightly --splits 3 --group ${{ matrix.group }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.releases }}-${{ matrix.group }}
          path: nightly/
          overwrite: true

  merge:
    name: ${{ matrix.releases }}, scoreboard and diff
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read
      contents: read
    strategy:
      fail-fast: false
      matrix:
        releases: [pinned, newest]
    env:
      ARTIFACT: nightly-${{ matrix.releases }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the commands, which need no runtime
        run: |
          pip install --constraint ci/constraints.txt jinja2 msgspec rich
          pip install --no-deps .
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-${{ matrix.releases }}-*
          path: tonight/shards
      - name: Merge the shards
        run: |
          layercheck report tonight/shards --html tonight/scoreboard.html --markdown tonight/summary.md
          cat tonight/summary.md >> "$GITHUB_STEP_SUMMARY"
      - name: Fetch the previous night
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          runs=$(gh run list --workflow nightly.yml --branch "$GITHUB_REF_NAME" --status completed --limit 10 \
            --json databaseId --jq '.[].databaseId')
          for run in $runs; do
            if gh run download "$run" --name "$ARTIFACT" --dir previous; then break; fi
          done
      - name: Compare with the previous night
        run: |
          if [[ ! -d previous/shards ]]; then
            echo "No earlier night was found, so tonight is only checked for being whole." >> "$GITHUB_STEP_SUMMARY"
            layercheck diff tonight/shards tonight/shards
            exit
          fi
          trap 'cat tonight/diff.md >> "$GITHUB_STEP_SUMMARY"' EXIT
          layercheck diff previous/shards tonight/shards --markdown tonight/diff.md
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: ${{ env.ARTIFACT }}
          path: tonight/
          overwrite: true
