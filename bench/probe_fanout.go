//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	news    = "0123456789abcdef"
	message = "*3\r\n$7\r\nmessage\r\n$7\r\nchannel\r\n$16\r\n" + news + "\r\n"
)

// fanOut makes probes of PUBLISH to some subscribers, one for each depth. A sample lasts until
// every subscriber has every message.
func fanOut(subscribers int, depths ...int) []probe {
	probes := atDepths(depths...)()
	for i, depth := range depths {
		probes[i].take = func(_ context.Context, s *server, length time.Duration) (sample, error) {
			return publishing(s, length, subscribers, depth)
		}
	}
	return probes
}

func publishing(s *server, length time.Duration, subscribers, depth int) (sample, error) {
	// The last sample's subscribers may not be gone yet, so the reply can be any count.
	return withFlow(s, connections, depth, []string{"PUBLISH channel " + news + " -> :"}, func(g *generator, f *flow) (sample, error) {
		heard, err := g.subscribe(subscribers)
		if err != nil {
			return sample{}, err
		}
		owed := 0
		return rateOf(s, f, length, func(d time.Duration) error {
			err := g.sendFor(f, d)
			for owed += f.commands * len(message); err == nil && slices.Min(heard) < owed; {
				err = g.poll()
			}
			if err == nil && slices.Max(heard) > owed {
				err = fmt.Errorf("a subscriber got more than %d bytes", owed)
			}
			return err
		})
	})
}

// subscribe connects subscribers, and returns where it counts the bytes that each hears.
func (g *generator) subscribe(subscribers int) (heard []int, err error) {
	f, err := g.connect(subscribers, 1, "SUBSCRIBE channel -> *3")
	if err != nil {
		return nil, err
	}
	if err := g.send(f, subscribers); err != nil {
		return nil, err
	}
	heard = make([]int, subscribers)
	stream := bytes.Repeat([]byte(message), readSize/len(message)+2)
	for i, c := range f.clients {
		c.hear = func(input []byte) error {
			if !bytes.HasPrefix(stream[heard[i]%len(message):], input) {
				return fmt.Errorf("a subscriber got %.100q", input)
			}
			heard[i] += len(input)
			return nil
		}
	}
	return heard, nil
}

// listen reads all that a subscriber has been sent, lest publishers outrun it.
func (g *generator) listen(c *client) error {
	g.input = slices.Grow(g.input[:0], readSize)
	for {
		n, err := receiveSome(c.fd, g.input[:readSize])
		if err != nil {
			return fmt.Errorf("receiving: %w", err)
		}
		g.heardAt = g.now()
		if err := c.hear(g.input[:n]); err != nil || n < readSize {
			return err
		}
	}
}
