# The GitHub App's manifest: the least that works.
name: Chart Drift
description: Says what the next helm upgrade will really do.
public: false

default_permissions:
  checks: write
  pull_requests: write
  contents: read
  deployments: read
  # For /drift comments. The scheduled audit keeps an issue, and needs write.
  issues: read
  # For teams in `acknowledge`. Without them, it can be left out.
  members: read
  merge_queues: read
  metadata: read

default_events:
  - check_run
  - check_suite
  - deployment_status
  - issue_comment
  - merge_group
  - pull_request
  - push
