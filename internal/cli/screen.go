package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// screen is buffered output. On a terminal it escapes control characters.
type screen struct {
	w        *bufio.Writer
	terminal bool
}

func newScreen(w io.Writer) *screen { return &screen{bufio.NewWriterSize(w, 64<<10), isTerminal(w)} }

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (s *screen) print(text []byte) {
	if s.terminal {
		text = appendHarmless(nil, text)
	}
	_, _ = s.w.Write(text) // flush returns the error
}

func (s *screen) printf(format string, args ...any) { s.print(fmt.Appendf(nil, format, args...)) }

func (s *screen) flush() error { return s.w.Flush() }

// appendHarmless keeps UTF-8 text, tabs and line ends, and writes the rest as \xHH.
func appendHarmless(dst, text []byte) []byte {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		layout := r == '\n' || r == '\t' || r == '\r' && len(text) > 1 && text[1] == '\n'
		if layout || !unicode.IsControl(r) && (r != utf8.RuneError || size > 1) {
			dst = append(dst, text[:size]...)
		} else {
			for _, b := range text[:size] {
				dst = fmt.Appendf(dst, `\x%02x`, b)
			}
		}
		text = text[size:]
	}
	return dst
}
