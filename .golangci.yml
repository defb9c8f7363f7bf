version: "2"

run:
  timeout: 20m # In CI it yields to the tests.
  build-tags: [real, faults, bench, wild]

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - nilerr
    - rowserrcheck
    - sloglint
    - unconvert
  settings:
    depguard: # The layers that docs/development.md draws.
      rules:
        ground:
          files: ["**/canary/**", "**/internal/base/**", "!$test"]
          deny: [{pkg: crosstalk/store}, {pkg: crosstalk/alert}, {pkg: crosstalk/evidence}, {pkg: crosstalk/web}, {pkg: crosstalk/internal/app}]
        middle:
          files: ["**/store/**", "**/alert/**", "**/evidence/**", "**/web/**", "!$test"]
          deny: [{pkg: crosstalk/internal/app}]
        product:
          files: ["$all", "!$test", "!**/bench/**", "!**/internal/testkit/**"]
          deny: [{pkg: crosstalk/internal/testkit}]
    sloglint:
      static-msg: true
      key-naming-case: snake
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
