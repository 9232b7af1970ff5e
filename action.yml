name: Chart Drift
description: Says what the next helm upgrade will really do.

inputs:
  command:
    description: review, or in a deploy job gate or verify
    default: review
  args:
    description: The flags of gate or verify, each on a line of its own with its value, and without quotes
    default: ""
  token:
    description: Reads the repository, and posts the comment
    default: ${{ github.token }}
  comment:
    description: Set to false for only the job's summary and annotations
    default: "true"
  settings:
    description: The path of a settings file, for limits and chart repositories
    default: ""
  sarif:
    description: The path at which to write the review as SARIF
    default: ""

outputs:
  conclusion:
    description: success, neutral, action_required or failure
    value: ${{ steps.review.outputs.conclusion }}
  risk:
    description: none, routine, review or blocked
    value: ${{ steps.review.outputs.risk }}

runs:
  using: composite
  steps:
    - name: Look for Node
      id: node
      shell: bash
      run: |
        if ! node -e 'const [major, minor] = process.versions.node.split("."); process.exit(major * 100 + Number(minor) < 2018 ? 1 : 0)'; then
          echo "missing=true" >> "$GITHUB_OUTPUT"
        fi

    - if: steps.node.outputs.missing == 'true'
      uses: actions/setup-node@v4
      with:
        node-version: 22

    - name: Build Chart Drift, and install Helm 3, Helm 4 and Kustomize if they are missing
      id: programs
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        npm run --silent build
        node_modules/.bin/tsx scripts/ensure-programs.ts >> "$GITHUB_OUTPUT"

    - name: Review
      id: review
      shell: bash
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        HELM_BIN: ${{ steps.programs.outputs.helm }}
        HELM3_BIN: ${{ steps.programs.outputs.helm3 }}
        HELM4_BIN: ${{ steps.programs.outputs.helm4 }}
        KUSTOMIZE_BIN: ${{ steps.programs.outputs.kustomize }}
        COMMAND: ${{ inputs.command }}
        ARGS: ${{ inputs.args }}
        COMMENT: ${{ inputs.comment }}
        SETTINGS: ${{ inputs.settings }}
        SARIF: ${{ inputs.sarif }}
      run: |
        command=(node "$GITHUB_ACTION_PATH/dist/cli.js")
        case "$COMMAND" in
          review)
            command+=(workflow)
            if [ "$COMMENT" = false ]; then command+=(--no-comment); fi
            if [ -n "$SARIF" ]; then command+=("--sarif=$SARIF"); fi
            ;;
          gate | verify)
            command+=("$COMMAND" --job-summary)
            while read -r flag value; do
              if [[ "$flag" == *=* ]]; then command+=("$flag${value:+ $value}")
              elif [ -n "$value" ]; then command+=("$flag" "$value")
              elif [ -n "$flag" ]; then command+=("$flag")
              fi
            done <<< "${ARGS//$'\r'/}"
            ;;
          *)
            echo "::error::command must be review, gate or verify"
            exit 2
            ;;
        esac
        if [ -n "$SETTINGS" ]; then command+=("--settings=$SETTINGS"); fi
        "${command[@]}"
