package filters

import cmd "github.com/sorreldb/sorrel/internal/command"

const null = -1

// field is a line of BF.INFO or CF.INFO.
type field struct {
	name  string
	value int64 // or null
}

func (f field) writeValue(c *cmd.Call) {
	if f.value == null {
		c.Out.Null()
	} else {
		c.Out.Int64(f.value)
	}
}

func replyFields(c *cmd.Call, fields ...field) error {
	c.Out.Map(len(fields))
	for _, f := range fields {
		c.Out.Status(f.name)
		f.writeValue(c)
	}
	return nil
}
