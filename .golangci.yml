version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, lll, misspell, nilerr, revive, unconvert, usestdlibvars]
  settings:
    lll:
      line-length: 120
      tab-width: 4
    revive:
      # The default rules include `exported` and `package-comments`, which require doc comments.
      enable-default-rules: true
      rules:
        # Hadoop's terms, such as CapacityVector, and verb-noun function names may repeat the package name.
        - {name: exported, arguments: [disable-stuttering-check]}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
