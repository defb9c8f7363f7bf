version: "2"

run:
  timeout: 20m # In CI it yields to the tests.
  build-tags: [real, faults, bench, wild]

linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - nilerr
    - rowserrcheck
    - sloglint
    - unconvert
  settings:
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
