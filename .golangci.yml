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
      # The layers of docs/architecture.md. Each may import itself and what it lists; tests may import anything.
      rules:
        functions:
          files: ["**/cmd/registry/**", "**/cmd/custom/**", "**/cmd/steward/**", "!$test"]
          list-mode: lax
          deny: &project
            - pkg: cfn-ecs-capacity/
              desc: imports run downwards, see docs/architecture.md
          allow:
            - cfn-ecs-capacity/internal/entry
            - cfn-ecs-capacity/internal/steward
            - cfn-ecs-capacity/internal/awsapi
            - cfn-ecs-capacity/internal/version
        ecscap:
          files: ["**/cmd/ecscap/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/cli
        cli:
          files: ["**/internal/cli/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/cli
            - cfn-ecs-capacity/internal/install
            - cfn-ecs-capacity/internal/doctor
            - cfn-ecs-capacity/internal/inventory
            - cfn-ecs-capacity/internal/sim$
            - cfn-ecs-capacity/internal/sim/
            - cfn-ecs-capacity/internal/steward
            - cfn-ecs-capacity/handlers
            - cfn-ecs-capacity/internal/fleet
            - cfn-ecs-capacity/internal/attach
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
            - cfn-ecs-capacity/internal/version
        sim:
          files: ["**/internal/sim/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/sim$
            - cfn-ecs-capacity/internal/sim/
            - cfn-ecs-capacity/internal/inventory
            - cfn-ecs-capacity/internal/entry
            - cfn-ecs-capacity/internal/steward
            - cfn-ecs-capacity/handlers
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        doctor:
          files: ["**/internal/doctor/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/doctor
            - cfn-ecs-capacity/internal/inventory
            - cfn-ecs-capacity/internal/fleet/packing
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi/tags
        install:
          files: ["**/internal/install/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/install
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        inventory:
          files: ["**/internal/inventory/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/inventory
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        entry:
          files: ["**/internal/entry/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/entry
            - cfn-ecs-capacity/handlers
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
            - cfn-ecs-capacity/internal/version
        steward:
          files: ["**/internal/steward/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/steward
            - cfn-ecs-capacity/handlers
            - cfn-ecs-capacity/internal/fleet
            - cfn-ecs-capacity/internal/attach
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        handlers:
          files: ["**/handlers/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/handlers
            - cfn-ecs-capacity/internal/fleet
            - cfn-ecs-capacity/internal/attach
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        fleet:
          files: ["**/internal/fleet/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/fleet
            - cfn-ecs-capacity/internal/attach
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        attach:
          files: ["**/internal/attach/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/attach
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        engine:
          files: ["**/internal/engine/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/engine
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
        cfn:
          files: ["**/internal/cfn/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/cfn
            - cfn-ecs-capacity/internal/awsapi
            - cfn-ecs-capacity/schemas
        awsapi:
          files: ["**/internal/awsapi/**", "!$test"]
          list-mode: lax
          deny: *project
          allow:
            - cfn-ecs-capacity/internal/awsapi
            - cfn-ecs-capacity/internal/cfn/schema
        validate:
          files: ["**/internal/cli/validate/**", "**/internal/cli/input/**", "**/internal/cli/console/**"]
          deny:
            - pkg: cfn-ecs-capacity/internal/sim
              desc: validate needs no simulator
        plugin:
          files: ["$all", "!**/internal/entry/registry/**", "!**/internal/tools/bench/**"]
          deny:
            - pkg: github.com/aws-cloudformation/cloudformation-cli-go-plugin
              desc: the plugin belongs to the registry's entry point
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
