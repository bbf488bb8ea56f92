package server

import (
	"fmt"
	"net"
	"slices"

	"github.com/sorreldb/sorrel/internal/cluster/commands"
	"github.com/sorreldb/sorrel/internal/cluster/sentinel"
	"github.com/sorreldb/sorrel/internal/command"
	"github.com/sorreldb/sorrel/internal/config"
)

// clusterFront is what clients see of a cluster or a group.
type clusterFront struct {
	commands commands.Service
	sentinel sentinel.Sentinel
}

// clusterCommands leaves SENTINEL unknown outside a group, since clients probe with it.
func (s *Server) clusterCommands(grouped bool) []command.Spec {
	if !grouped {
		return s.front.commands.Cluster()
	}
	return slices.Concat(s.front.commands.Cluster(), s.front.commands.Group(), s.front.sentinel.Commands())
}

// showCluster connects the commands to the agent, and appends any listeners of
// sentinel-port, even with an error.
func (s *Server) showCluster(cfg *config.Config, listeners []net.Listener) ([]net.Listener, error) {
	s.front.commands.Start(s.Cluster, s.Engine.Log)
	s.Admin.AddInfo("Raft", s.front.commands.Info)
	if cfg.Group.Name != "" {
		s.front.sentinel.Start(s.Cluster, s.Engine)
	}
	if cfg.Group.SentinelPort == 0 {
		return listeners, nil
	}
	s.Engine.UseSentinelPort(cfg.Group.SentinelPort, s.front.sentinel.Table(s.Engine.Table, s.Admin))
	listen := listenAt
	if sentinel.UsesTLS(cfg) {
		listen = s.listenTLS
	}
	more, err := listen(cfg, cfg.Group.SentinelPort)
	if err != nil {
		err = fmt.Errorf("sentinel-port: %w", err)
	}
	return append(listeners, more...), err
}
