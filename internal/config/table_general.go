package config

import (
	"io/fs"
	"log/slog"
	"math"
	"time"
)

func generalSettings() []*setting {
	logLevel := enum("debug verbose notice warning nothing",
		slog.LevelDebug, LevelVerbose, slog.LevelInfo, slog.LevelWarn, LevelNothing)
	return []*setting{
		live("port", integer(0, 65535), "6379", mutable,
			func(c *Config) *int { return &c.Port },
			"TCP port to listen on; 0 turns TCP off. A change to or from 0, or in a cluster or group, needs a restart."),
		live("bind", wordList, "127.0.0.1 -::1", immutable,
			func(c *Config) *[]string { return &c.Bind },
			"Addresses to listen on; * is all of IPv4, ::* all of IPv6, and a leading - makes one optional."),
		live("bind-source-addr", anyText, "", mutable,
			func(c *Config) *string { return &c.BindSourceAddr },
			"IP address that connections to other servers come from; empty lets the system choose."),
		live("unixsocket", anyText, "", immutable,
			func(c *Config) *string { return &c.UnixSocket },
			"Path of a Unix socket to listen on."),
		live("unixsocketperm", permissions, "0", immutable,
			func(c *Config) *fs.FileMode { return &c.UnixSocketPerm },
			"Permissions of the Unix socket; 0 leaves them to the umask."),
		live("dir", anyText, ".", protected,
			func(c *Config) *string { return &c.Dir },
			"Folder for the server's files."),
		live("databases", integer(1, 1<<16), "16", immutable,
			func(c *Config) *int { return &c.Databases },
			"Number of databases. Cluster mode makes it 1."),
		live("threads", integer(0, 1024), "0", immutable,
			func(c *Config) *int { return &c.Threads },
			"Threads that serve clients; 0 means one for each core that the process may use."),
		live("loglevel", logLevel, "notice", mutable,
			func(c *Config) *slog.Level { return &c.LogLevel },
			"Least important messages to log."),
		live("maxclients", integer(1, math.MaxUint32), "10000", mutable,
			func(c *Config) *int { return &c.MaxClients },
			"Most clients connected at once."),
		live("timeout", seconds, "0", mutable,
			func(c *Config) *time.Duration { return &c.Timeout },
			"Close a client that has been idle this long; 0 means never."),
		live("busy-reply-threshold lua-time-limit", integer[int64](0, math.MaxInt64), "5000", mutable,
			func(c *Config) *int64 { return &c.BusyReplyThreshold },
			"Milliseconds after which a running script gives other clients BUSY and can be killed; 0 means never."),
		live("tcp-keepalive", seconds, "300", mutable,
			func(c *Config) *time.Duration { return &c.TCPKeepAlive },
			"Silence after which TCP probes a new client; 0 means never."),
		live("proto-max-bulk-len", memory[int64](1<<20), "512mb", mutable,
			func(c *Config) *int64 { return &c.ProtoMaxBulkLen },
			"Longest argument in a request."),
		live("client-query-buffer-limit", memory[int64](1<<20), "1gb", mutable,
			func(c *Config) *int64 { return &c.ClientQueryBufferLimit },
			"Most unprocessed input from one client."),
		live("client-output-buffer-limit", outputLimits, "normal 1gb 0 0 replica 256mb 64mb 60 pubsub 32mb 8mb 60", mutable,
			func(c *Config) *OutputLimits { return &c.OutputLimits },
			"Close a client whose unsent replies reach HARD, or stay at SOFT for SECONDS; 0 is no limit."),
		live("notify-keyspace-events", eventSet, "", mutable,
			func(c *Config) *Events { return &c.NotifyKeyspaceEvents },
			"Keyspace notifications to publish, as Redis's letters."),
		live("tracking-table-max-keys", integer[int64](0, math.MaxInt64), "1000000", mutable,
			func(c *Config) *int64 { return &c.TrackingTableMaxKeys },
			"Most keys to remember for CLIENT TRACKING; 0 is no limit."),
		live("enable-debug-command", access, "no", immutable,
			func(c *Config) *Access { return &c.EnableDebugCommand },
			"Which clients may run DEBUG."),
	}
}
