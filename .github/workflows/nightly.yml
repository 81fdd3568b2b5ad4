name: Nightly forecast

on:
  schedule:
    # In UTC. Both fall on one Eastern date, so the second catches up if GitHub drops the first.
    - cron: "17 9 * * *"
    - cron: "43 14 * * *"
  # On election night, each edit of the results file updates the live page.
  push:
    paths: [nightly/results.csv]
  workflow_dispatch:
    inputs:
      preview:
        description: Build the site as a download, and publish nothing
        type: boolean
        default: false
      accept:
        description: Publish even if the gate refuses
        type: boolean
        default: false

permissions: {}

# A preview has its own queue, so that it never cancels a pending night.
concurrency:
  group: ${{ inputs.preview && 'preview' || 'nightly' }}
  cancel-in-progress: false

env:
  SETTINGS: nightly/forecast.toml
  RESULTS: nightly/results.csv

jobs:
  forecast:
    if: ${{ github.event_name != 'push' || github.ref_name == github.event.repository.default_branch }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    permissions:
      contents: write
      pages: read
    outputs:
      artifact: ${{ steps.upload.outputs.artifact_id }}
      version: ${{ steps.version.outputs.commit }}
      stale: ${{ steps.stale.outputs.series }}
    env:
      FORECAST_CACHE: /home/runner/.cache/two-seventy
      GIT_AUTHOR_NAME: github-actions[bot]
      GIT_AUTHOR_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
      GIT_COMMITTER_NAME: github-actions[bot]
      GIT_COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com
    steps:
      - uses: actions/checkout@v7
        with:
          # The current head of the branch, with the record of any run that this one waited for.
          ref: ${{ github.ref }}
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
          cache: pip
          cache-dependency-path: pyproject.toml
      - name: Install Two Seventy
        run: pip install .
      - name: Cache CmdStan and the compiled model
        if: ${{ github.event_name != 'push' }}
        uses: actions/cache@v6
        with:
          path: ${{ env.FORECAST_CACHE }}/stan
          key: stan-${{ runner.os }}-${{ hashFiles('stan/**', 'forecast/inference/stan/toolchain.py') }}
      - name: Cache the last copies of public feeds
        uses: actions/cache@v6
        with:
          path: ${{ env.FORECAST_CACHE }}/feeds
          key: feeds-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: feeds-
      - id: pages
        if: ${{ !inputs.preview }}
        uses: actions/configure-pages@v6
      - name: Detect election results
        run: if [ -f "$RESULTS" ]; then echo HAS_RESULTS=1 >> "$GITHUB_ENV"; fi
      - name: Forecast
        run: >-
          forecast run --config "$SETTINGS" --out _site --site-url "$SITE_URL"
          --summary "$GITHUB_STEP_SUMMARY" "$ACCEPT" ${HAS_RESULTS:+--results "$RESULTS"}
        env:
          SITE_URL: ${{ steps.pages.outputs.base_url }}
          ACCEPT: ${{ inputs.accept && '--accept' || '--no-accept' }}
          # Optional. With a key, the economy comes from FRED's official API.
          FRED_API_KEY: ${{ secrets.FRED_API_KEY }}
          # A paid feed's key, which the settings call ${FEED_KEY}. Add a line like it for each further one.
          FEED_KEY: ${{ secrets.FEED_KEY }}
      - name: Commit the record
        if: ${{ !inputs.preview }}
        run: forecast history push --config "$SETTINGS"
      - id: stale
        name: List stale series
        if: ${{ !inputs.preview && github.event_name != 'push' }}
        run: |
          { echo 'series<<END'; forecast history stale --config "$SETTINGS"; echo END; } >> "$GITHUB_OUTPUT"
      # Pages identifies a deployment by a pushed commit, and can keep the old site when it gets the same commit
      # twice (actions/deploy-pages issue 383). So each run pushes an empty commit to a branch of its own.
      - id: version
        name: Create the commit that identifies this deployment
        if: ${{ !inputs.preview }}
        run: |
          commit=$(git commit-tree "$(git mktree < /dev/null)" -m "Deploy run $GITHUB_RUN_ID.$GITHUB_RUN_ATTEMPT")
          git push --quiet --force origin "$commit:refs/heads/two-seventy-deployment"
          echo "commit=$commit" >> "$GITHUB_OUTPUT"
      - id: upload
        uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  deploy:
    needs: forecast
    if: ${{ !inputs.preview }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      # actions/deploy-pages always sends the commit that started the run, so this calls the API instead.
      - id: deploy
        uses: actions/github-script@v9
        env:
          ARTIFACT: ${{ needs.forecast.outputs.artifact }}
          VERSION: ${{ needs.forecast.outputs.version }}
        with:
          retries: 3
          script: |
            const route = "/repos/{owner}/{repo}/pages/deployments";
            const { data: deployment } = await github.request(`POST ${route}`, {
              ...context.repo,
              artifact_id: Number(process.env.ARTIFACT),
              pages_build_version: process.env.VERSION,
              oidc_token: await core.getIDToken(),
            });
            core.setOutput("page_url", deployment.page_url);
            for (;;) {
              await new Promise((resolve) => setTimeout(resolve, 3000));
              const { data } = await github.request(`GET ${route}/{id}`, { ...context.repo, id: deployment.id });
              if (data.status === "succeed") break;
              if (/failed|cancelled|lost/.test(data.status)) throw new Error(`Pages reported ${data.status}`);
            }

  report:
    needs: [forecast, deploy]
    # A job that times out counts as cancelled.
    if: ${{ always() && !inputs.preview && needs.forecast.result != 'skipped' }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    permissions:
      issues: write
    env:
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
      RUN_URL: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
    steps:
      - name: Report a failure in a new issue, or in the open one
        if: ${{ needs.deploy.result != 'success' }}
        run: |
          body="The site still shows the last good forecast. The run's summary or log gives the cause: $RUN_URL"
          number=$(gh issue list --state open --search "\"$TITLE\" in:title" --json number --jq '.[0].number // ""')
          if [ -n "$number" ]; then
            gh issue comment "$number" --body "$body"
          else
            gh issue create --title "$TITLE" --body "$body"
          fi
        env:
          TITLE: The nightly forecast failed
      # A title has the date of the series' last figure, so each outage opens one issue, even if it is closed.
      - name: Open one issue for each stale series
        if: ${{ needs.forecast.outputs.stale }}
        run: |
          titles=$(gh issue list --state all --limit 1000 --json title --jq '.[].title')
          while read -r title; do
            if ! grep --quiet --fixed-strings --line-regexp -- "$title" <<< "$titles"; then
              gh issue create --title "$title" --body "The forecast uses the last figures. The cause: $RUN_URL"
            fi
          done <<< "$STALE"
        env:
          STALE: ${{ needs.forecast.outputs.stale }}
