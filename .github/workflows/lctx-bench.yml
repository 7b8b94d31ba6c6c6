# Gates pull requests, and publishes the asv site from the default branch.
# In the repository's settings, set the source of Pages to GitHub Actions.
name: lctx-bench

on:
  pull_request:
  push:
    branches: [main, master]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: lctx-bench-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install lctx-bench
        run: |
          make setup
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      # HEAD is the pull request merged into its base branch, and HEAD^1 is that branch.
      - name: Gate
        run: lctx-bench gate 'HEAD^1' HEAD --markdown verdict.md --json verdict.json
      - name: Show the verdict
        if: ${{ !cancelled() && hashFiles('verdict.md') != '' }}
        run: cat verdict.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: verdict
          path: verdict.*
          if-no-files-found: ignore

  # Split by corpus, so that each series of times is measured whole on one machine.
  history:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        corpus: [synthetic-2000, synthetic-6000, self, django, tasks]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install lctx-bench
        run: |
          make setup
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - name: Measure
        env:
          CORPUS: ${{ matrix.corpus }}
        run: lctx-bench history --corpus "$CORPUS"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: results-${{ matrix.corpus }}
          path: results/local
          include-hidden-files: true
          overwrite: true

  # A failed row fails its job above, and the other results are still published.
  site:
    needs: history
    if: ${{ !cancelled() && needs.history.result != 'skipped' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install lctx-bench
        run: |
          make setup
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          path: parts
      - name: Merge and publish
        run: lctx-bench history --merge parts
      - uses: actions/upload-pages-artifact@v3
        with:
          path: .asv/html

  deploy:
    needs: site
    if: ${{ !cancelled() && needs.site.result == 'success' }}
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
