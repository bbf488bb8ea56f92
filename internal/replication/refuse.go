package replication

import (
	"github.com/sorreldb/sorrel/internal/command"
	"github.com/sorreldb/sorrel/internal/session"
)

const (
	errReadOnly   command.Error = "READONLY You can't write against a read only replica."
	errStale      command.Error = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to 'no'."
	errNoReplicas command.Error = "NOREPLICAS Not enough good replicas to write."
)

// refusals is what the role and the links rule out.
type refusals struct {
	writes error
	stale  bool
	// What a replica may do to its data by itself.
	writable, evicts bool
}

// refuse brings the engine's refusal up to date. It needs n.mu.
func (n *Node) refuse() {
	var now refusals
	if n.link != nil {
		now.stale = !n.settings.ServeStaleData && n.link.state != connected
		now.writable, now.evicts = n.supervisor == nil && !n.settings.ReadOnly, n.supervisor == nil && !n.settings.IgnoreMaxMemory
		if !now.writable {
			now.writes = errReadOnly
		}
	} else if n.checksReplicas() && n.goodReplicas() < n.settings.MinReplicas {
		now.writes = errNoReplicas
	}
	if now == n.refusing {
		return
	}
	if n.refusing.evicts {
		n.strayed.Store(true)
	}
	if n.engine.Space.AllowOwn(now.writable, now.evicts); now.writable {
		n.startTicking()
	}
	if n.refusing = now; now.writes == nil && !now.stale && !now.writable {
		n.engine.Refuse(session.Replication, nil)
		return
	}
	n.engine.Refuse(session.Replication, func(spec *command.Spec, flags command.Flags) error {
		switch {
		case flags&command.Write != 0 && now.writes != nil:
			return now.writes
		case now.stale && (spec.Flags&command.Stale == 0 || flags&(command.Write|command.ReadOnly|command.ScriptRunner) != 0):
			return errStale
		case flags&command.Write != 0 && now.writable:
			n.strayed.Store(true)
		}
		return nil
	})
}

func (n *Node) checksReplicas() bool {
	return n.supervisor == nil && n.settings.MinReplicas > 0 && n.settings.MaxLag > 0
}

func (n *Node) goodReplicas() int {
	return n.count(func(r *replica) bool { return r.lag() <= n.settings.MaxLag })
}
