package session

import (
	"github.com/sorreldb/sorrel/internal/keyspace"
	"github.com/sorreldb/sorrel/internal/slot"
)

// Route says what a node does with commands on the keys of a slot.
type Route struct {
	// Own is set if this node is the slot's primary.
	Own bool
	// Copy is set if it replicates the owner, so that READONLY clients may read.
	Copy bool
	// Importing has the slot served after ASKING.
	Importing bool
	// Paused makes commands on its keys wait, unrun, until the routes change.
	Paused bool
	// Owner and MigratingTo are zero if there is none.
	Owner, MigratingTo Endpoint
	// Down, if not nil, is the reply.
	Down error
}

// Endpoint is where clients reach a node. Those that came by TLS are sent to
// TLSPort, if it is set.
type Endpoint struct {
	Host          string
	Port, TLSPort int
}

// routing changes only behind the gate.
type routing struct {
	routes *[slot.Count]*Route
}

// SetRoutes says how each slot is served from now on. One with a nil Route is not.
// Nothing that it is given may change afterwards. The gate must be closed.
func (e *Engine) SetRoutes(keys *keyspace.Worker, routes *[slot.Count]*Route) {
	e.routing.routes = routes
}

// ReleaseBlocked answers every blocked client with err. The gate must be closed.
func (e *Engine) ReleaseBlocked(keys *keyspace.Worker, err error) {
	for s := range e.Sessions() {
		s.Unblock(keys, err)
	}
}

// CloseClients closes every connection but those of replication. The gate must be closed.
func (e *Engine) CloseClients(*keyspace.Worker) {
	for s := range e.Sessions() {
		if s.feed == nil && !s.fromPrimary {
			s.Kill()
		}
	}
}
