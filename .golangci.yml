version: "2"

run:
  build-tags: [install]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocognit
    - gocritic
    - gosec
    - intrange
    - misspell
    - nolintlint
    - revive
    - testifylint
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        product:
          files: ["**/handlers/**", "**/cmd/registry/**", "**/cmd/custom/**", "**/cmd/steward/**", "!$test"]
          deny:
            - pkg: cfn-ecs-capacity/internal/sim
              desc: only tests and ecscap use the simulator
        plugin:
          files: ["$all", "!**/internal/registry/**", "!**/internal/sim/cmd/**"]
          deny:
            - pkg: github.com/aws-cloudformation/cloudformation-cli-go-plugin
              desc: the plugin belongs to the registry's front door
    gocognit:
      min-complexity: 30
    gosec:
      excludes:
        - G104 # errcheck covers it.
        - G115 # The schemas bound every number that is narrowed for the SDK.
        - G204 # The tools run the programs that their user names,
        - G702
        - G304 # and use the files that their user names.
        - G703
        - G301 # Build output is not secret:
        - G306 # its modes are the usual ones.
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [float-compare, require-error] # JSON numbers are exact, and one failure need not hide the next.
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [gosec]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
