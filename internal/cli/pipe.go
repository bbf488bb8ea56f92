package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/sorreldb/sorrel/internal/resp"
)

const pipeChunk = 256 << 10

// transfer sends input on one goroutine while another reads the replies. The
// input is not parsed: an ECHO of a random mark follows it, and its reply is the last.
type transfer struct {
	*client
	conn *connection
	mark string
	sent atomic.Bool

	mu       sync.Mutex // guards the rest, and the client's screens
	progress *progress
	over     bool // the sender may outlive the transfer, waiting for input
	inputErr error
}

func (c *client) pipe(context.Context) error {
	size := int64(unknownTotal)
	if f, ok := c.process.Stdin.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			size = info.Size()
		}
	}
	t := &transfer{client: c, conn: c.conn, mark: rand.Text(), progress: c.startProgress("sending", size, progressbar.OptionShowBytes(true))}
	t.conn.in.Reset(t)
	go t.send()
	replies, refused, err := t.count()
	t.show(func() { t.over = true })
	switch {
	case t.inputErr != nil:
		err = fmt.Errorf("reading the input: %w", t.inputErr)
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = fmt.Errorf("no reply for %v; does the input end in the middle of a command or a transaction?", c.pipeTimeout)
	case err == nil:
		c.out.printf("Last reply received from server.\n")
	}
	c.out.printf("errors: %d, replies: %d\n", refused, replies)
	if err == nil && refused > 0 {
		return errReported
	}
	return explain(err)
}

// show lets f print, unless the transfer is over.
func (t *transfer) show(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.over {
		t.progress.clear()
		f()
	}
}

// send leaves a failed write for the reader to report, after the server's reason.
func (t *transfer) send() {
	for chunk := make([]byte, pipeChunk); ; {
		n, readErr := t.process.Stdin.Read(chunk)
		if _, err := t.conn.Write(chunk[:n]); err != nil {
			return
		}
		t.mu.Lock()
		if !t.over {
			t.progress.add(n)
		}
		t.mu.Unlock()
		if errors.Is(readErr, io.EOF) {
			break
		}
		if readErr != nil {
			t.show(func() { t.inputErr = readErr })
			t.conn.Close()
			return
		}
	}
	t.show(func() {
		t.out.printf("All data transferred. Waiting for the last reply...\n")
		_ = t.out.flush() // the error stays, for Run to find
	})
	// The line end finishes an inline command that has none.
	echo := resp.AppendCommand([]byte("\r\n"), "ECHO", []byte(t.mark))
	if _, err := t.conn.Write(echo); err == nil {
		t.sent.Store(true)
		t.renewDeadline()
	}
}

func (t *transfer) renewDeadline() {
	if t.sent.Load() && t.pipeTimeout > 0 {
		_ = t.conn.SetReadDeadline(time.Now().Add(t.pipeTimeout)) // a closed connection fails the read too
	}
}

// Read is the connection's, with a limit on silence once everything is sent.
func (t *transfer) Read(b []byte) (int, error) {
	t.renewDeadline()
	return t.conn.Read(b)
}

func (t *transfer) count() (replies, refused int, err error) {
	for ; ; replies++ {
		r, err := t.conn.in.read()
		if err != nil || r.kind == kindBulk && string(r.text) == t.mark {
			return replies, refused, err
		}
		if r.kind == kindError {
			refused++
			text := string(r.text)
			t.show(func() { t.warn(text) })
		}
	}
}
