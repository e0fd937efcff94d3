# Replans pull requests whose review is stuck, and those that have the label "autoforge-replan".
# To replan one now: gh workflow run autoforge.yml -f pull-request=12
# Written by `git autoforge init --actions`; `man git-autoforge-ci` explains the steps.
#
# Under Settings > Secrets and variables > Actions, it needs:
#   AUTOFORGE_GIT      a variable: the git URL from which autoforge is built
#   AUTOFORGE_REV      a variable: the full id of the commit to build
#   ANTHROPIC_API_KEY  a secret: the agent's login; for another agent, edit the job "work"
#   AUTOFORGE_TOKEN    a secret, optional: a token that may write contents, issues and pull requests,
#                      but not workflows. Without it, Actions must be allowed to create pull
#                      requests, and a replacement does not start your other workflows by itself.
#
# Only "claim" and "publish" can write, and they run none of the project's code. Do not add any.
name: autoforge

on:
  schedule:
    - cron: "17 3 * * *"
  # No pull request is ever checked out: every job works on the project's own branches.
  # GitHub blocks this trigger on a public repository, unless a policy allows it. Delete it there:
  # the label still counts at the next scheduled run.
  pull_request_target:
    types: [labeled]
  workflow_dispatch:
    inputs:
      pull-request:
        description: The number of one pull request to replan, even if it is not stuck
        type: string
        required: false

permissions: {}

defaults:
  run:
    shell: bash

env:
  LABEL: autoforge-replan
  COMMITTER: github-actions[bot]
  COMMITTER_EMAIL: 41898282+github-actions[bot]@users.noreply.github.com

jobs:
  find:
    if: github.event_name != 'pull_request_target' || github.event.label.name == 'autoforge-replan'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      issues: read
      pull-requests: read
      actions: read
      checks: read
      statuses: read
    outputs:
      checksum: ${{ steps.program.outputs.checksum }}
      pulls: ${{ steps.pulls.outputs.pulls }}
    steps:
      - name: Install autoforge
        env:
          AUTOFORGE_GIT: ${{ vars.AUTOFORGE_GIT }}
          AUTOFORGE_REV: ${{ vars.AUTOFORGE_REV }}
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable install git-autoforge --locked --root "$RUNNER_TEMP" \
            --git "${AUTOFORGE_GIT:?set this variable}" --rev "${AUTOFORGE_REV:?set this variable}"
      - name: Note the program's checksum
        id: program
        run: |
          echo "checksum=$(sha256sum < "$RUNNER_TEMP/bin/git-autoforge" | cut -c 1-64)" >> "$GITHUB_OUTPUT"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - uses: actions/upload-artifact@v7
        with:
          name: program
          path: ${{ runner.temp }}/bin/git-autoforge
          retention-days: 7
      - name: Find the pull requests
        id: pulls
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ inputs.pull-request }}
        run: |
          if [[ $PULL_REQUEST =~ ^\ *#?([0-9]+)\ *$ ]]; then
            echo "pulls=--wanted=${BASH_REMATCH[1]}" >> "$GITHUB_OUTPUT"
            exit
          elif [[ -n $PULL_REQUEST ]]; then
            echo "::error::The input pull-request must be a number, such as 12."
            exit 2
          fi
          wanted=$(git autoforge status --repo "$GITHUB_REPOSITORY" --label "$LABEL" --json |
            jq -r '[.pull_requests[] | "--wanted=\(.number)"] | join(" ")')
          # This job has no clone, and judges by counts alone. `ci claim` reads the commits, and decides.
          stuck=$(git autoforge status --repo "$GITHUB_REPOSITORY" --json |
            jq -r '[.pull_requests[]
              | select(.verdict == "stuck" or ((.findings_per_round | length) >= 4
                  and (.verdict == "circling" or .verdict == "converging")))
              | "\(.number)"] | join(" ")')
          echo "pulls=$wanted $stuck" >> "$GITHUB_OUTPUT"

  claim:
    needs: find
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      issues: read
      pull-requests: read
      actions: read
      checks: read
      statuses: read
    outputs:
      tickets: ${{ steps.claim.outputs.tickets }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: program
          path: ${{ runner.temp }}/download
      - name: Set up the program and git
        env:
          CHECKSUM: ${{ needs.find.outputs.checksum }}
        run: |
          # Any job can replace an artifact, but not another job's outputs.
          sha256sum --check <<< "$CHECKSUM  $RUNNER_TEMP/download/git-autoforge"
          install -D "$RUNNER_TEMP/download/git-autoforge" "$RUNNER_TEMP/bin/git-autoforge"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          git config user.name "$COMMITTER"
          git config user.email "$COMMITTER_EMAIL"
          git config credential.helper '!gh auth git-credential'
      - name: Lock their tasks
        id: claim
        env:
          GH_TOKEN: ${{ github.token }}
          PULLS: ${{ needs.find.outputs.pulls }}
        run: |
          read -r -a pulls <<< "$PULLS"
          status=0
          claims=$(git autoforge ci claim --limit 5 --json "${pulls[@]}") || status=$?
          jq -r '"tickets=\(.tickets // [] | tojson)"' <<< "$claims" >> "$GITHUB_OUTPUT"
          # A command can have file names in it, so it is indented as code, on one line.
          jq -r '.left[]? | select(.remedy)
            | "#\(.number) is looping, and the remedy is \(.remedy):\n\n    \(.next | gsub("[\r\n]"; " "))\n"
            ' <<< "$claims" >> "${GITHUB_STEP_SUMMARY:-/dev/stderr}"
          exit "$status"

  work:
    needs: [find, claim]
    if: ${{ !cancelled() && startsWith(needs.claim.outputs.tickets, '["') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        ticket: ${{ fromJSON(needs.claim.outputs.tickets) }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: program
          path: ${{ runner.temp }}/download
      - name: Set up the program and git
        env:
          CHECKSUM: ${{ needs.find.outputs.checksum }}
        run: |
          # Any job can replace an artifact, but not another job's outputs.
          sha256sum --check <<< "$CHECKSUM  $RUNNER_TEMP/download/git-autoforge"
          install -D "$RUNNER_TEMP/download/git-autoforge" "$RUNNER_TEMP/bin/git-autoforge"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          git config user.name "$COMMITTER"
          git config user.email "$COMMITTER_EMAIL"
          git config credential.helper '!gh auth git-credential'
      # Add here whatever else the project's validation commands need.
      - name: Install the agent and its sandbox
        run: |
          sudo apt-get update
          sudo apt-get install --yes bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          npm install --global @anthropic-ai/claude-code
          git config --global autoforge.agent.name claude
          git config --global autoforge.agent.sandbox require
      - name: Build the replacement
        env:
          GH_TOKEN: ${{ github.token }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          TICKET: ${{ matrix.ticket }}
        run: |
          git autoforge ci work "$TICKET" --bundle "$RUNNER_TEMP/handed-on/work.bundle"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: ${{ matrix.ticket }}
          path: ${{ runner.temp }}/handed-on/work.bundle
          if-no-files-found: ignore
          overwrite: true
          retention-days: 7

  publish:
    needs: [find, claim, work]
    # Also after a failure, which has to reach the journal to unlock the task.
    if: ${{ !cancelled() && startsWith(needs.claim.outputs.tickets, '["') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      issues: write
      pull-requests: write
    strategy:
      fail-fast: false
      matrix:
        ticket: ${{ fromJSON(needs.claim.outputs.tickets) }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: program
          path: ${{ runner.temp }}/download
      - name: Set up the program and git
        env:
          CHECKSUM: ${{ needs.find.outputs.checksum }}
        run: |
          # Any job can replace an artifact, but not another job's outputs.
          sha256sum --check <<< "$CHECKSUM  $RUNNER_TEMP/download/git-autoforge"
          install -D "$RUNNER_TEMP/download/git-autoforge" "$RUNNER_TEMP/bin/git-autoforge"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          git config user.name "$COMMITTER"
          git config user.email "$COMMITTER_EMAIL"
          git config credential.helper '!gh auth git-credential'
      - uses: actions/download-artifact@v8
        continue-on-error: true
        with:
          name: ${{ matrix.ticket }}
          path: ${{ runner.temp }}/handed-on
      - name: Check it again and publish it
        env:
          GH_TOKEN: ${{ secrets.AUTOFORGE_TOKEN || github.token }}
          TICKET: ${{ matrix.ticket }}
        run: |
          git autoforge ci publish "$TICKET" --bundle "$RUNNER_TEMP/handed-on/work.bundle"
