package replication

import (
	"context"
	"errors"
	"time"

	"github.com/sorreldb/sorrel/internal/command"
	"github.com/sorreldb/sorrel/internal/config"
)

// Supervision hands a Node's role to a control plane.
type Supervision struct {
	// Name identifies this process to its primary.
	Name string
	// Changed says that a follower connected, left or first caught up. It must not block.
	Changed func()
	// ReplicaOf runs REPLICAOF. primary is zero for NO ONE.
	ReplicaOf func(c *command.Call, primary config.Address) error
}

// Follower describes a connected replica that has a name and this node's term.
type Follower struct {
	Name    string
	Syncing bool
	Waited  time.Duration
	Safe    bool
}

// Supervise must come before Prepare.
func (n *Node) Supervise(Supervision) {}

// Lead makes the node a primary.
func (n *Node) Lead(term string, awaited []string) {}

// Follow makes the node a replica.
func (n *Node) Follow(primary config.Address, term string) {}

// Relay follows an outside primary, and serves followers under term.
func (n *Node) Relay(outside config.Address, term string) {}

// Idle makes the node neither primary nor replica.
func (n *Node) Idle() {}

// Await changes whose acknowledgements replies wait for.
func (n *Node) Await(names []string) {}

// Followers lists the connected followers.
func (n *Node) Followers() []Follower { return nil }

// Settled reports whether every awaited follower has the whole stream.
func (n *Node) Settled() bool { return false }

// Abandon closes every connection that has a reply held for replicas.
func (n *Node) Abandon() {}

// WhenSafe waits until everything written so far is logged and acknowledged.
func (n *Node) WhenSafe(context.Context) error { return errors.ErrUnsupported }

// Progress orders the copies of one shard.
func (n *Node) Progress() int64 { return 0 }

// Offset is the replication offset.
func (n *Node) Offset() int64 { return 0 }
