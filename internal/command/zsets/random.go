package zsets

import (
	"math"
	"math/rand/v2"

	"github.com/sorreldb/sorrel/internal/cell"
	cmd "github.com/sorreldb/sorrel/internal/command"
	"github.com/sorreldb/sorrel/internal/types/zset"
)

func zrandmember(c *cmd.Call) error {
	if len(c.Args) == 2 {
		return randomMember(c)
	}
	count, err := c.IntIn(2, -math.MaxInt64, math.MaxInt64, nil)
	if err != nil {
		return err
	}
	d := draw{wanted: int(max(count, -count)), repeats: count < 0}
	if len(c.Args) > 3 {
		if len(c.Args) > 4 || !cmd.Is(c.Args[3], "withscores") {
			return cmd.ErrSyntax
		}
		if d.shape = withScores; d.wanted > math.MaxInt64/2 {
			return cmd.ErrOutOfRange
		}
	}
	k, err := c.Read(1, cell.ZSet)
	if err != nil {
		return err
	}
	if d.set = zset.Of(&k.Cell); d.set.Len() == 0 || !d.repeats && d.wanted >= d.set.Len() {
		return listing{d.set, d.set.All(), true, d.shape}.reply(c, k)
	}
	if d.repeats {
		if err := c.CheckReplyCount(uint64(d.wanted)); err != nil {
			return err
		}
	}
	d.shape.begin(c.Out, d.wanted)
	if d.step(c) {
		return nil
	}
	rest := d // only this copy goes to the Go heap
	rest.set = freeze(c, k)
	return c.Continue(rest.step)
}

func randomMember(c *cmd.Call) error {
	z, err := read(c)
	if err != nil {
		return err
	}
	if z.Len() == 0 {
		return c.ReplyNull()
	}
	member, _ := z.At(c.Keys.Rand.IntN(z.Len()))
	return c.ReplyBulk(member)
}

// draw is the random members that a reply has yet to write.
type draw struct {
	set     zset.ZSet
	shape   shape
	wanted  int
	repeats bool

	// Distinct ranks come from shuffling them all, a swap at a time. Only the
	// places that a swap has touched are stored.
	drawn   int
	swapped map[int]int
}

func (d *draw) step(c *cmd.Call) (done bool) {
	start := c.Out.Len()
	for n := 0; d.wanted > 0 && n < cmd.StepElements && c.Out.Len()-start < cmd.StepBytes; n++ {
		member, score := d.set.At(d.nextRank(c.Keys.Rand.Rand))
		d.shape.write(c.Out, member, score)
		d.wanted--
	}
	return d.wanted == 0
}

func (d *draw) nextRank(rng *rand.Rand) int {
	if d.repeats {
		return rng.IntN(d.set.Len())
	}
	if d.swapped == nil {
		d.swapped = map[int]int{}
	}
	place := d.drawn + rng.IntN(d.set.Len()-d.drawn)
	rank := d.rankAt(place)
	d.swapped[place] = d.rankAt(d.drawn)
	delete(d.swapped, d.drawn)
	d.drawn++
	return rank
}

func (d *draw) rankAt(place int) int {
	if rank, ok := d.swapped[place]; ok {
		return rank
	}
	return place
}
