package command

// ReplyOK ends a handler with +OK.
func (c *Call) ReplyOK() error { c.Out.OK(); return nil }

// ReplyInt ends a handler with an integer.
func (c *Call) ReplyInt(n int) error { c.Out.Int(n); return nil }

// ReplyInt64 ends a handler with an integer.
func (c *Call) ReplyInt64(n int64) error { c.Out.Int64(n); return nil }

// ReplyFlag ends a handler with 1 or 0.
func (c *Call) ReplyFlag(yes bool) error { c.Out.Flag(yes); return nil }

// ReplyBulk ends a handler with a string.
func (c *Call) ReplyBulk(s []byte) error { c.Out.Bulk(s); return nil }

// ReplyNull ends a handler with a missing string.
func (c *Call) ReplyNull() error { c.Out.Null(); return nil }

// CheckReplyCount refuses a count of elements that could not fit in the
// client's output buffer even if all were empty.
func (c *Call) CheckReplyCount(count uint64) error {
	const emptyElement = uint64(len("$0\r\n\r\n"))
	if limit := uint64(c.Keys.Config.OutputLimits.Normal.Hard); limit > 0 && count > limit/emptyElement {
		return ErrHugeReply
	}
	return nil
}
