version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    depguard:
      # The layers, from the top. Each rule keeps a layer from the packages below it.
      rules:
        # The wiring, and the tools built on it.
        server:
          files:
            - "!$test"
            - "**/internal/**"
            - "!**/internal/{server,cli,reference}/**"
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/server, desc: &upwards imports point down the layers}
            - {pkg: github.com/sorreldb/sorrel/internal/cli, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/reference, desc: *upwards}
        # What drives sessions, and what watches them.
        services:
          files:
            - "!$test"
            - "**/internal/**"
            - "!**/internal/{server,cli,reference,transport,cluster,admin,metrics,replication,durable}/**"
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/transport, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/admin, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/metrics, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/replication, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/durable, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/cluster, desc: *upwards}
        # One client.
        session:
          files:
            - "!$test"
            - "**/internal/**"
            - "!**/internal/{server,cli,reference,transport,cluster,admin,metrics,replication,durable,session}/**"
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/session, desc: *upwards}
        # The command table, its handlers, and what needs the table.
        commands:
          files:
            - "!$test"
            - "**/internal/**"
            - "!**/internal/{server,cli,reference,transport,cluster,admin,metrics,replication,durable,session,command,script,acl}/**"
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/command, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/script, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/acl, desc: *upwards}
        # Shards, and what goes on beside them.
        keyspace:
          files:
            - "!$test"
            - "**/internal/**"
            - "!**/internal/{server,cli,reference,transport,cluster,admin,metrics,replication,durable,session,command,script,acl,keyspace,pubsub,tracking,persist,rdbvalue}/**"
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/keyspace, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/pubsub, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/tracking, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/persist, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/rdbvalue, desc: *upwards}
        # Data types.
        types:
          files:
            - "!$test"
            - "**/internal/**"
            - "!**/internal/{server,cli,reference,transport,cluster,admin,metrics,replication,durable,session,command,script,acl,keyspace,pubsub,tracking,persist,rdbvalue,types,cell}/**"
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/types, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/cell, desc: *upwards}
        # Structures outside the Go heap. Every package not named so far is below these.
        memory:
          files:
            - "!$test"
            - "**/internal/**"
            - "!**/internal/{server,cli,reference,transport,cluster,admin,metrics,replication,durable,session,command,script,acl,keyspace,pubsub,tracking,persist,rdbvalue,types,cell,table,btree,mem}/**"
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/table, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/btree, desc: *upwards}
            - {pkg: github.com/sorreldb/sorrel/internal/mem$, desc: *upwards}
        types-know-no-protocol-or-locks:
          files: ["!$test", "**/internal/{types,cell,table,btree}/**"]
          deny:
            - {pkg: github.com/sorreldb/sorrel/internal/resp, desc: data types know no RESP}
            - {pkg: github.com/sorreldb/sorrel/internal/spin, desc: the keyspace does the locking}
        lua-knows-no-redis:
          list-mode: lax
          files: ["!$test", "**/internal/lua/**"]
          allow: [github.com/sorreldb/sorrel/internal/lua]
          deny:
            - {pkg: github.com/sorreldb/sorrel, desc: the VM knows nothing of the server}
        unsafe:
          files:
            - $all
            - "!**/internal/{mem,table,btree}/*.go"
            - "!**/internal/lua/value.go"
            - "!**/internal/transport/poller_linux.go"
            - "!**/bench/epoll.go"
          deny:
            - {pkg: unsafe, desc: "it stays with the memory, epoll and Lua value code"}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [errcheck]
        text: Error return value of .*\.Close. is not checked
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
