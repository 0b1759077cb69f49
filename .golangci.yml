version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        pure:
          files:
            - "**/internal/brief/*.go"
            - "**/internal/convention/*.go"
            - "**/internal/document/*.go"
            - "**/internal/fail/*.go"
            - "**/internal/measure/*.go"
            - "**/internal/plan/*.go"
            - "**/internal/records/*.go"
            - "**/internal/report/*.go"
            - "**/internal/result/*.go"
            - "**/internal/role/*.go"
            - "**/internal/run/*.go"
            - "**/internal/settings/*.go"
            - "**/internal/suite/*.go"
            - "**/internal/triage/*.go"
            - "!$test"
          deny:
            - {pkg: os, desc: the core touches no disk or process}
            - {pkg: net, desc: the core touches no network}
            - {pkg: syscall, desc: the core touches no disk or process}
            - {pkg: database, desc: the core touches no disk}
            - {pkg: path/filepath, desc: "use path, which cannot touch the disk"}
            - {pkg: math/rand, desc: the core is deterministic}
            - {pkg: crypto/rand, desc: the core is deterministic}
            - {pkg: muster/internal/agent, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/app, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/check, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/config, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/deps, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/detect, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/environ, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/engine, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/proc, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/step, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/store, desc: the core depends on nothing with effects}
            - {pkg: muster/internal/workspace, desc: the core depends on nothing with effects}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|NewTimer|NewTicker|Tick)$', msg: the core is told the time}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {linters: [forbidigo], path-except: 'internal/(brief|convention|document|fail|measure|plan|records|report|result|role|run|settings|suite|triage)/[^/]+\.go'}

formatters:
  enable: [gofmt]
