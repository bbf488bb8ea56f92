//go:build linux

package main

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

const (
	million   = 1_000_000
	maxDigits = 8
	maxNumber = 100 * million
	stride    = 2_654_435_761 // a prime above any bound, so its multiples visit every number
)

var (
	wordPattern        = regexp.MustCompile(`'[^']*'|\S+`)
	placeholderPattern = regexp.MustCompile(`\{(\w+)(?::(\d+))?\}`)
)

type source uint8

const (
	random source = iota
	sequence
	previous
	cyclic
	scattered
	skewed
	opening
)

// A field is a run of digits that changes each time a request is sent.
type field struct {
	source source
	bound  uint64
	digits int
	end    int // the offset just past the last digit
}

// A script is one or more compiled templates, sent in order.
type script struct {
	request []byte
	fields  []field
	replies []expectation
	digits  int // of the number that {same} would repeat
}

func compile(templates []string) (*script, error) {
	s := &script{}
	for _, template := range templates {
		if err := s.add(template); err != nil {
			return nil, fmt.Errorf("template %q: %w", template, err)
		}
	}
	return s, nil
}

// copiesFor is how many copies of the script hold at least so many commands.
func (s *script) copiesFor(commands int) int { return (commands + len(s.replies) - 1) / len(s.replies) }

func (s *script) add(template string) error {
	command, reply, found := strings.Cut(template, " -> ")
	if !found {
		return errors.New(`no " -> " before the expected reply`)
	}
	words := wordPattern.FindAllString(command, -1)
	s.request = fmt.Appendf(s.request, "*%d\r\n", len(words))
	for _, word := range words {
		first := len(s.fields)
		text, err := s.expand(word)
		if err != nil {
			return err
		}
		s.request = fmt.Appendf(s.request, "$%d\r\n", len(text))
		for i := first; i < len(s.fields); i++ {
			s.fields[i].end += len(s.request)
		}
		s.request = fmt.Appendf(s.request, "%s\r\n", text)
	}
	var constant script
	text, err := constant.expand(reply)
	if err != nil {
		return err
	}
	if len(constant.fields) > 0 {
		return errors.New("a reply cannot hold a changing number")
	}
	want, err := parseExpectation(string(text))
	s.replies = append(s.replies, want)
	return err
}

// expand replaces a word's placeholders, and adds its fields with offsets inside the word.
func (s *script) expand(word string) ([]byte, error) {
	if strings.HasPrefix(word, "'") {
		return []byte(strings.Trim(word, "'")), nil
	}
	var text []byte
	for {
		match := placeholderPattern.FindStringSubmatch(word)
		if match == nil {
			return append(text, word...), nil
		}
		var before string
		before, word, _ = strings.Cut(word, match[0])
		text = append(text, before...)
		n, _ := strconv.Atoi(match[2]) // 0 when absent
		bounded, isBounded := map[string]source{"r": random, "i": cyclic, "p": scattered, "z": skewed}[match[1]]
		var f field
		switch name := match[1]; {
		case name == "x" && n > 0:
			text = append(text, bytes.Repeat([]byte{'x'}, n)...)
			continue
		case match[0] == "{r}":
			f = field{source: random, bound: million, digits: maxDigits}
		case isBounded && n > 0 && n <= maxNumber:
			f = field{source: bounded, bound: uint64(n), digits: len(strconv.Itoa(n - 1))}
		case match[0] == "{i}":
			f = field{source: sequence, digits: maxDigits}
		case match[0] == "{same}" && len(s.fields) > 0:
			f = field{source: previous, digits: s.digits}
		case match[0] == "{first}" && len(s.fields) > 0:
			f = field{source: opening, digits: s.fields[0].digits}
		default:
			return nil, fmt.Errorf("bad placeholder %s", match[0])
		}
		if f.source != opening {
			s.digits = f.digits
		}
		text = append(text, bytes.Repeat([]byte{'0'}, f.digits)...)
		f.end = len(text)
		s.fields = append(s.fields, f)
	}
}

// numbers is the state behind {r} and {i}.
type numbers struct {
	random rand.PCG
	sent   uint64
}

// patch writes new numbers into batch, which holds whole copies of the script's request.
func (s *script) patch(batch []byte, from *numbers) {
	for ; len(batch) > 0; batch = batch[len(s.request):] {
		var n, first uint64
		for i, f := range s.fields {
			switch f.source {
			case random:
				n = (from.random.Uint64() >> 32) * f.bound >> 32
			case sequence:
				n = from.sent % maxNumber
			case cyclic:
				n = from.sent % f.bound
			case scattered:
				n = from.sent % f.bound * stride % f.bound
			case skewed:
				share := float64(from.random.Uint64()>>32) / (1 << 32)
				n = uint64(math.Exp(share*math.Log(float64(f.bound+1)))) - 1
			}
			if i == 0 {
				first = n
			}
			written := n
			if f.source == opening {
				written = first
			}
			// RESP's headers put at least 8 bytes before any field.
			window := batch[f.end-maxDigits : f.end]
			word := eightDigits(written)
			if f.digits < maxDigits {
				keep := ^uint64(0) >> (8 * f.digits)
				word = word&^keep | binary.LittleEndian.Uint64(window)&keep
			}
			binary.LittleEndian.PutUint64(window, word)
		}
		from.sent++
	}
}

// eightDigits returns n in decimal, as a little-endian word. It halves the number into lanes of
// four digits, then two, then one, dividing all lanes with one multiplication.
func eightDigits(n uint64) uint64 {
	fours := n/10000 | n%10000<<32
	high := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := high | (fours-high*100)<<16
	high = twos * 103 >> 10 & 0x000f_000f_000f_000f
	return high | (twos-high*10)<<8 | 0x30303030_30303030
}
