//go:build !linux

package transport

import (
	"net"
	"time"

	"github.com/sorreldb/sorrel/internal/session"
)

// loop only does a worker's background work, since there is no epoll.
type loop struct {
	worker         *session.Worker
	woken, stopped chan struct{}
}

func newLoop(w *session.Worker, _ Options) (*loop, error) {
	return &loop{w, make(chan struct{}, 1), make(chan struct{})}, nil
}

func beneathTLS(conn net.Conn) net.Conn { return conn }

func (*loop) adopt(net.Conn) (polled bool, err error) { return false, nil }

func (l *loop) wake()  { notify(l.woken) }
func (l *loop) stop()  { close(l.stopped) }
func (*loop) release() {}

func (l *loop) run() {
	for {
		rest := l.worker.Tidy()
		_ = l.worker.Engine().Commit() // the log retries by itself
		select {
		case <-l.stopped:
			return
		case <-l.woken:
		case <-time.After(rest):
		}
	}
}
