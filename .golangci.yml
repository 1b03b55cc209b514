version: "2"
run:
  tests: true
  timeout: 20m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nolintlint, revive, rowserrcheck, unconvert, usestdlibvars, wastedassign]
  settings:
    misspell:
      ignore-rules: [signins]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
formatters:
  enable: [gofmt]
