package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"
)

const pingEvery = 10 * time.Millisecond

func (c *client) watchLatency(ctx context.Context) error {
	least, most, total := int64(math.MaxInt64), int64(0), time.Duration(0)
	end := time.Now().Add(cmp.Or(c.interval, time.Second))
	for count := int64(1); ; count++ {
		start := time.Now()
		if _, err := c.conn.ask("PING"); err != nil {
			return err
		}
		took := time.Since(start)
		least, most, total = min(least, took.Milliseconds()), max(most, took.Milliseconds()), total+took
		layout := "%d %d %.2f %d\n"
		switch c.format {
		case formatHuman:
			layout = "\r\x1b[2Kmin: %d, max: %d, avg: %.2f (%d samples)"
		case formatCSV:
			layout = "%d,%d,%.2f,%d\n"
		case formatJSON, formatQuotedJSON:
			layout = `{"min": %d, "max": %d, "avg": %.2f, "count": %d}` + "\n"
		}
		last := c.format != formatHuman && time.Now().After(end)
		if last || c.format == formatHuman {
			fmt.Fprintf(c.out.w, layout, least, most, ratio(total.Microseconds(), 1000*count), count)
		}
		if last {
			return nil
		}
		if err := c.pause(ctx, pingEvery); err != nil {
			return err
		}
	}
}
