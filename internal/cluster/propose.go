package cluster

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"github.com/sorreldb/sorrel/internal/cluster/bus"
	"github.com/sorreldb/sorrel/internal/cluster/consensus"
	"github.com/sorreldb/sorrel/internal/cluster/plan"
)

type proposal struct {
	Entry     string
	Forwarded bool
}

// proposeCall returns the entry's index.
var proposeCall = bus.Method[proposal, uint64]{Name: "propose"}

// Propose commits an Op, and waits until it is in force on this node.
func (a *Agent) Propose(ctx context.Context, op plan.Op) error {
	if mark, is := op.(plan.MarkSlot); is && mark.MigratingTo != "" {
		if err := a.passTokens(ctx, mark.MigratingTo); err != nil {
			return err
		}
	}
	_, err := a.propose(ctx, op)
	return err
}

func (a *Agent) propose(ctx context.Context, op plan.Op) (uint64, error) {
	index, err := a.commit(ctx, op)
	if err != nil {
		return 0, err
	}
	cluster := a.identity().Cluster
	return index, a.Await(ctx, func(s *plan.State) bool { return s.Cluster == cluster && s.Index >= index })
}

// commit tries until an Op is committed or finally refused.
func (a *Agent) commit(ctx context.Context, op plan.Op) (uint64, error) {
	for {
		index, err := a.commitOnce(ctx, op)
		refusal, refused := errors.AsType[plan.Refusal](err)
		switch {
		case err == nil:
			return index, nil
		case (!refused || refusal.Passing()) && sleep(ctx, retryAfter, nil):
		case refused:
			return 0, refusal
		default:
			return 0, errNoMajority
		}
	}
}

func (a *Agent) commitOnce(ctx context.Context, op plan.Op) (uint64, error) {
	t := a.tenure.Load()
	if t == nil {
		if !a.changing.TryLock() {
			return 0, errChanging
		}
		defer a.changing.Unlock()
		return a.commitAlone(op)
	}
	return t.submit(ctx, proposal{Entry: plan.Encode(op)})
}

const errChanging plan.Refusal = "TRYAGAIN the node is joining or leaving a cluster"

// commitAlone needs a.changing.
func (a *Agent) commitAlone(op plan.Op) (uint64, error) {
	state := a.agreed.value()
	if a.identity().Cluster != "" {
		return 0, errChanging
	}
	if len(state.Nodes) == 0 {
		return 0, plan.Refusal(a.refusal(state, false).Error())
	}
	next, err := state.Apply(state.Index+1, op)
	if err != nil {
		return 0, err
	}
	if err := a.folder.change(func(id *identity) { id.State = next }); err != nil {
		return 0, plan.Refusal("ERR " + err.Error())
	}
	a.agreed.set(next)
	return next.Index, nil
}

// submit takes a proposal to the leader.
func (t *tenure) submit(ctx context.Context, p proposal) (index uint64, err error) {
	a := t.agent
	leader, changed := t.findLeader()
	to, nodes := leader, a.agreed.value().SortedNodes()
	switch {
	case leader.ID == a.ID():
		return t.decide(ctx, p.Entry)
	case p.Forwarded || leader.ID == "" && len(nodes) == 0:
		return 0, consensus.ErrNotLeader
	case leader.ID == "":
		// The leader may not know where this node now is, or may have forgotten it.
		if to = peerOf(nodes[rand.IntN(len(nodes))]); to.ID == a.ID() {
			return 0, consensus.ErrNotLeader
		}
	}
	p.Forwarded = leader.ID != ""
	err = withinUnless(ctx, attemptFor, changed, func(ctx context.Context) (err error) {
		index, err = proposeCall.Call(ctx, a.bus, to, p)
		return err
	})
	return index, err
}

func (a *Agent) answerPropose(ctx context.Context, _ bus.Caller, p proposal) (uint64, error) {
	t := a.tenure.Load()
	if t == nil || t.leader.value().ID == "" {
		return 0, consensus.ErrNotLeader
	}
	return t.submit(ctx, p)
}

func (t *tenure) decide(ctx context.Context, entry string) (index uint64, err error) {
	op, err := plan.Decode(entry)
	if err != nil {
		return 0, plan.Refusal("ERR " + err.Error())
	}
	if t.applied.Load().Cluster == "" {
		return 0, consensus.ErrNotLeader // not yet founded
	}
	ctx, cancel := context.WithTimeout(ctx, attemptFor)
	defer cancel()
	index, err = t.append(ctx, op)
	// A forgotten node is soon switched off, so first Raft must do without its vote.
	for forget, is := op.(plan.Forget); is && err == nil && t.isSeated(forget.Node); err = ctx.Err() {
		if _, leading := t.raft.Leading(); !leading {
			return 0, consensus.ErrNotLeader
		}
		sleep(ctx, retryAfter, nil)
	}
	return index, err
}

func (t *tenure) isSeated(node string) bool {
	return slices.ContainsFunc(t.seats(), func(seat plan.Seat) bool { return seat.ID == node })
}
