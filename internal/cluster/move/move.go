// Package move carries the keys of some slots from one primary to another.
package move

import (
	"context"
	"errors"
	"log/slog"
	"net"

	"github.com/sorreldb/sorrel/internal/session"
	"github.com/sorreldb/sorrel/internal/slot"
)

// Options are what a Mover needs of its server.
type Options struct {
	Engine *session.Engine
	Log    *slog.Logger
	// WhenSafe returns once everything written so far is in this node's log and on its
	// in-sync replicas.
	WhenSafe func(context.Context) error
}

// Mover is one node's part in moves.
type Mover struct{ Options }

// New returns a Mover. Call it before the server serves.
func New(o Options) *Mover { return &Mover{o} }

// Send copies the slots' keys to a Receive at the other end of conn, which it closes.
func (m *Mover) Send(ctx context.Context, conn net.Conn, slots *slot.Set, pause func() error, progress func(keysSent, keysInAll int64)) error {
	return errors.ErrUnsupported
}

// Receive takes what a Send at the other end of conn sends, and closes conn.
func (m *Mover) Receive(ctx context.Context, conn net.Conn, slots *slot.Set) error {
	return errors.ErrUnsupported
}

// Purge deletes the slots' keys.
func (m *Mover) Purge(ctx context.Context, slots *slot.Set) error { return errors.ErrUnsupported }
