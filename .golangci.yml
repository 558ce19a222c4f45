version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - usestdlibvars
  exclusions:
    generated: strict
    presets:
      - std-error-handling
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

formatters:
  enable:
    - gofmt
    - goimports
  exclusions:
    generated: strict
  settings:
    goimports:
      local-prefixes:
        - github.com/provider-cloudstack/provider-cloudstack

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
