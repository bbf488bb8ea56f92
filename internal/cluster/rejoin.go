package cluster

import (
	"context"
	"math/rand/v2"
	"net"
	"time"

	"github.com/sorreldb/sorrel/internal/cluster/bus"
)

// rejoin follows a member's restart, perhaps on another host, and lasts until it has a
// lease. Its greetings also tell the others where it is.
func (a *Agent) rejoin() {
	began := time.Now()
	for pause := findEvery; ; pause = min(2*pause, attemptFor) {
		if host := a.findHost(time.Since(began) > a.config().Cluster.NodeTimeout); host != "" {
			if err := a.learnHost(host); err != nil {
				a.log.Warn("the node's address was not saved", "error", err)
			}
		}
		if !sleep(a.ctx, pause, nil) || a.lease.held() {
			return
		}
	}
}

// findHost returns the host that the node should go by, or "" to keep the one it has.
func (a *Agent) findHost(overdue bool) string {
	peers := a.greetPeers()
	if listed := a.placeAmong(peers); listed >= 0 {
		return peers[listed].address.Host
	}
	// A name, or an announced address, is for the operator to keep right.
	own, nodes := a.profile().Address, a.agreed.value().SortedNodes()
	if !overdue || net.ParseIP(own.Host) == nil || a.config().Cluster.AnnounceIP != "" || len(nodes) == 0 {
		return ""
	}
	// Behind NAT a node may fail to reach itself, so it also takes the others working without it.
	other, reached := a.greet(peerOf(nodes[rand.IntN(len(nodes))]))
	if _, right := a.greet(bus.Peer{ID: a.ID(), Addr: own.Bus()}); right || !reached || !other.Leased || a.lease.held() {
		return ""
	}
	own.Host = a.listeningHost(other.CallerHost)
	if _, right := a.greet(bus.Peer{ID: a.ID(), Addr: own.Bus()}); !right {
		return ""
	}
	return own.Host
}

func (a *Agent) greet(to bus.Peer) (greeting, bool) {
	ctx, cancel := context.WithTimeout(a.ctx, attemptFor)
	defer cancel()
	g, err := helloCall.Call(ctx, a.bus, to, none{})
	return g, err == nil
}
