version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - lll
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
    rules:
      - linters: [forbidigo]
        path-except: ^internal/compose/((calendar|platform|platform/[a-z]+)/)?[^/]+$
      - linters: [forbidigo]
        path: _test\.go$
      # With a partly warm cache, staticcheck misses some deprecations, and their directives then look unused.
      - linters: [nolintlint]
        text: is unused for linter "staticcheck"
      # A generator's marker cannot be wrapped.
      - linters: [lll]
        source: ^\s*// \+
  settings:
    lll:
      line-length: 140
    forbidigo:
      forbid:
        - pattern: ^(time|metav1)\.(Now|Since|Until)$
          msg: rendering is told the time
    # Each rule lists the project packages that a folder may import.
    depguard:
      rules:
        sdk:
          list-mode: lax
          files:
            - $all
            - "!**/internal/cloudstack/**"
            - "!**/internal/controller/extras/kinds/**"
            - "!**/internal/controller/managed/*_test.go"
          deny:
            - pkg: github.com/apache/cloudstack-go
              desc: only internal/cloudstack knows the SDK's traps
        terraform:
          list-mode: lax
          files:
            - $all
            - "!**/internal/controller/extras/**"
            - "!**/cmd/provider-extras/**"
            - "!**/cmd/generate/**"
          deny:
            - pkg: github.com/crossplane/upjet
              desc: clusters never depend on Terraform's code
            - pkg: github.com/hashicorp
              desc: clusters never depend on Terraform's code
            - pkg: github.com/provider-cloudstack/provider-cloudstack/apis/extras/v1alpha1
              desc: these types link Terraform's SDK
        simulator:
          list-mode: strict
          files:
            - "**/internal/test/simulator/**"
            - "!$test"
          allow:
            - $gostd
        apis:
          list-mode: lax
          files:
            - "**/apis/**"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/apis
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: see the import table in docs/development.md
            - pkg: sigs.k8s.io/controller-runtime
              desc: API types stay light for those who import them
        cloudstack:
          list-mode: lax
          files:
            - "**/internal/cloudstack/**"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack
            - k8s.io/apimachinery/pkg/util/cache
            - k8s.io/apimachinery/pkg/util/version
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: see the import table in docs/development.md
            - pkg: k8s.io
              desc: this package knows nothing of Kubernetes
            - pkg: sigs.k8s.io
              desc: this package knows nothing of Kubernetes
        kubeapi:
          list-mode: lax
          files:
            - "**/internal/kubeapi/**"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/apis
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: every layer with a client uses this package, so it knows none of them
        credentials:
          list-mode: lax
          files:
            - "**/internal/credentials/**"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/apis/config
            - github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack
            - github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi
            - github.com/provider-cloudstack/provider-cloudstack/internal/problem
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: see the import table in docs/development.md
            - pkg: sigs.k8s.io/cluster-api
              desc: managed resources never read Cluster API objects
        managed:
          list-mode: lax
          files:
            - "**/internal/controller/lifecycle/**"
            - "**/internal/controller/managed/*/*.go"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/apis/cloudstack
            - github.com/provider-cloudstack/provider-cloudstack/apis/config
            - github.com/provider-cloudstack/provider-cloudstack/apis/extras
            - github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack
            - github.com/provider-cloudstack/provider-cloudstack/internal/credentials
            - github.com/provider-cloudstack/provider-cloudstack/internal/controller/lifecycle
            - github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi
            - github.com/provider-cloudstack/provider-cloudstack/internal/problem
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: see the import table in docs/development.md
            - pkg: sigs.k8s.io/cluster-api
              desc: managed resources never read Cluster API objects
        compose:
          list-mode: lax
          files:
            - "**/internal/compose/**"
            - "!**/internal/compose/function/**"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/internal/addon
            - github.com/provider-cloudstack/provider-cloudstack/internal/compose
            - github.com/provider-cloudstack/provider-cloudstack/apis
            - k8s.io/client-go/util/cert # It only parses.
            - github.com/provider-cloudstack/provider-cloudstack/internal/pause
            - github.com/provider-cloudstack/provider-cloudstack/internal/problem
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: see the import table in docs/development.md
            - pkg: sigs.k8s.io/controller-runtime
              desc: rendering has no client
            - pkg: k8s.io/client-go
              desc: rendering has no client
            - pkg: net/http
              desc: rendering has no client
            - pkg: math/rand
              desc: rendering is deterministic
            - pkg: crypto/rand
              desc: rendering is deterministic
        # The compiler keeps the order of the other stages, since each imports those before it.
        render:
          list-mode: lax
          files:
            - "**/internal/compose/platform/render/**"
            - "!$test"
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack/internal/compose/calendar
              desc: rendering reads no clock
            - pkg: time
              desc: rendering reads no clock
        function:
          list-mode: lax
          files:
            - "**/internal/compose/function/**"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/apis
            - github.com/provider-cloudstack/provider-cloudstack/internal/compose
            - github.com/provider-cloudstack/provider-cloudstack/internal/problem
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: see the import table in docs/development.md
            - pkg: k8s.io/client-go
              desc: the function never calls out
        machines:
          list-mode: lax
          files:
            - "**/internal/controller/cloudstackmachine/**"
            - "**/internal/controller/composite/**"
            - "!$test"
          allow:
            - github.com/provider-cloudstack/provider-cloudstack/apis
            - github.com/provider-cloudstack/provider-cloudstack/internal/compose
            - github.com/provider-cloudstack/provider-cloudstack/internal/cloudstack/capc
            - github.com/provider-cloudstack/provider-cloudstack/internal/controller/cloudstackmachine
            - github.com/provider-cloudstack/provider-cloudstack/internal/controller/composite
            - github.com/provider-cloudstack/provider-cloudstack/internal/kubeapi
            - github.com/provider-cloudstack/provider-cloudstack/internal/pause
            - github.com/provider-cloudstack/provider-cloudstack/internal/problem
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack
              desc: see the import table in docs/development.md
        product:
          list-mode: lax
          files:
            - $all
            - "!**/internal/test/**"
            - "!**/cmd/sandbox/**"
            - "!**/cmd/bench/**"
            - "!$test"
          deny:
            - pkg: github.com/provider-cloudstack/provider-cloudstack/internal/test
              desc: the product links no test rig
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
