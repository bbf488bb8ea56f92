package command

import "strings"

// Help returns the HELP subcommand of a container, which lists the others.
func Help(container string) Spec {
	return Spec{
		Name: container + "|help", Arity: 2, Flags: Loading | Stale, Summary: "Lists the subcommands.",
		Run: func(c *Call) error {
			subcommands := c.Table.Original.byName[container].Subcommands
			c.Out.Array(1 + 2*len(subcommands))
			c.Out.Status(strings.ToUpper(container) + " <subcommand> [<argument> ...], with these subcommands:")
			for _, s := range subcommands {
				c.Out.Status(strings.TrimSpace(strings.ToUpper(s.Name[len(container)+1:]) + " " + s.Syntax))
				c.Out.Status("    " + s.Summary)
			}
			return nil
		},
	}
}
