# Copy to .github/workflows/notyet.yml and make the job a required check.
# Set the repository variables NOTYET_GIT_URL and NOTYET_GIT_REV to your copy of notyet's source.
name: notyet

on:
  pull_request:
    types: [opened, reopened, synchronize, labeled, unlabeled]
  merge_group:

permissions:
  contents: read

jobs:
  notyet:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0 # --base needs the merge base

      - name: Install notyet
        run: cargo install --locked --git "$URL" --rev "$REV" notyet
        env:
          URL: ${{ vars.NOTYET_GIT_URL }}
          REV: ${{ vars.NOTYET_GIT_REV }}

      # Install the project's own dependencies here, for example with `npm ci`.

      # A reviewer approves a change to the tests' set-up or the policy by adding the label.
      # Only the run that this starts is approved, so a later push cannot ride on it. To approve
      # again after a push or another label, remove the label and add it again.
      # A merge queue has no labels. It runs the commands again on the merged code; the guards were
      # judged, or approved, before the pull request could join it.
      - name: Check against the base branch
        run: notyet check --base "$BASE" --format github ${APPROVED:+--guards warn}
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
          APPROVED: >-
            ${{ (github.event_name == 'merge_group'
            || github.event.action == 'labeled' && github.event.label.name == 'guards-approved') && 'yes' || '' }}
