package cluster

import (
	"testing"
)

// Only Linux has all of 127.0.0.0/8 on its loopback.
func TestANodeComesBackWithAnotherIP(t *testing.T) {
	t.Parallel()
	nodes, spare := StartAlone(t, 2), Reserve(t, 2)
	flags := []string{"--cluster-enabled", "yes", "--dir", t.TempDir()}
	spare[0].Start(flags...)
	Manage(t, "create", nodes[0].Addr, nodes[1].Addr, spare[0].Addr)
	nodes[0].eventually("raft_voters:3", "INFO raft")
	spare[0].Stop()
	spare[1].Start(append(flags, "--bind", "127.0.0.2")...)
	nodes[0].eventually("127.0.0.2:"+spare[1].Port, "CLUSTER NODES")
	nodes[0].eventually("cluster_state:ok", "CLUSTER INFO")
}
