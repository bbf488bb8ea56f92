package admin

import "github.com/sorreldb/sorrel/internal/command"

// clusterCommands are those that clients probe with to learn that a server is
// not part of a cluster.
func clusterCommands() []command.Spec {
	const change = command.Admin | command.Stale | command.NoAsyncLoading
	specs := []command.Spec{
		{Name: "cluster", Arity: -2},
	}
	add := func(flags command.Flags, arities map[string]int) {
		for name, arity := range arities {
			specs = append(specs, command.Spec{Name: "cluster|" + name, Arity: arity, Flags: flags})
		}
	}
	add(anyTime, map[string]int{
		"help": 2, "info": 2, "keyslot": 3, "links": 2, "myid": 2, "myshardid": 2, "nodes": 2, "shards": 2, "slots": 2, "slot-stats": -4,
	})
	add(command.Stale, map[string]int{"countkeysinslot": 3, "getkeysinslot": 4})
	add(command.Admin|anyTime, map[string]int{"count-failure-reports": 3, "replicas": 3, "slaves": 3})
	add(command.Admin|command.NoScript|command.Stale, map[string]int{"reset": -2})
	add(change, map[string]int{
		"addslots": -3, "addslotsrange": -4, "bumpepoch": 2, "delslots": -3, "delslotsrange": -4, "failover": -2, "flushslots": 2,
		"forget": 3, "meet": -4, "migration": -4, "replicate": 3, "saveconfig": 2, "set-config-epoch": 3, "setslot": -4, "syncslots": -3,
	})
	for i := range specs {
		specs[i].Summary = "Fails, since the server is not part of a cluster."
		specs[i].Run = func(*command.Call) error { return command.Error("ERR This instance has cluster support disabled") }
	}
	return command.Family("cluster", 0, specs)
}
