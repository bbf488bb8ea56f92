package engine

import (
	"strconv"
	"testing"

	"github.com/sorreldb/sorrel/internal/keyspace"
	"github.com/sorreldb/sorrel/internal/resptest"
	"github.com/sorreldb/sorrel/internal/server/servertest"
)

const ok = "+OK\r\n"

// rig is a server, and a way to connect to it.
type rig struct {
	*servertest.Server
	connect func() *resptest.Conn
}

// everyWay runs a test with one worker and with several, on both transports.
func everyWay(t *testing.T, test func(*testing.T, rig), flags ...string) {
	for _, threads := range []string{"1", "3"} {
		for _, transport := range []string{"socket", "pipe"} {
			t.Run(transport+threads, func(t *testing.T) {
				t.Parallel()
				s := servertest.Start(t, append([]string{"--threads", threads}, flags...)...)
				test(t, rig{s, func() *resptest.Conn {
					if transport == "pipe" {
						return resptest.Wrap(t, s.Dial())
					}
					return resptest.Connect(t, s.Addr)
				}})
			})
		}
	}
}

func (r rig) count() (sessions, blocked int) {
	r.Engine.Exclusively(func(*keyspace.Worker) {
		for s := range r.Engine.Sessions() {
			if sessions++; s.Blocked() {
				blocked++
			}
		}
	})
	return sessions, blocked
}

func (r rig) awaitBlocked(t *testing.T, want int) {
	t.Helper()
	resptest.Await(t, strconv.Itoa(want)+" clients are blocked", func() bool {
		_, blocked := r.count()
		return blocked == want
	})
}

// block connects a client that is blocked in the given command.
func (r rig) block(t *testing.T, args ...string) *resptest.Conn {
	t.Helper()
	_, before := r.count()
	c := r.connect()
	c.Send(args...)
	r.awaitBlocked(t, before+1)
	return c
}

// wire is both a request and an array reply.
func wire(args ...string) string { return string(resptest.AppendCommand(nil, args...)) }

// numbered returns prefix+from up to prefix+to, each followed by after.
func numbered(prefix string, from, to int, after ...string) (args []string) {
	for i := from; i < to; i++ {
		args = append(append(args, prefix+strconv.Itoa(i)), after...)
	}
	return args
}
