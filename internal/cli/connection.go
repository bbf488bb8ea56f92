package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/sorreldb/sorrel/internal/resp"
)

const connectionBuffer = 64 << 10

var (
	errServerClosed = errors.New("the server closed the connection")
	errInterrupted  = errors.New("interrupted")
)

// endpoint is where to connect, and what to tell a new connection.
type endpoint struct {
	network, host, socket string
	port                  int
	timeout               time.Duration
	tls                   tlsOptions

	user, password, name string
	db, protocol         int
}

func (e *endpoint) address() string {
	return cmp.Or(e.socket, net.JoinHostPort(e.host, strconv.Itoa(e.port)))
}

func (e *endpoint) dial(ctx context.Context) (net.Conn, error) {
	network, dialer := e.network, &net.Dialer{Timeout: e.timeout}
	if e.socket != "" {
		network = "unix"
	}
	if !e.tls.on {
		return dialer.DialContext(ctx, network, e.address())
	}
	config, err := e.tls.config(e.host)
	if err != nil {
		return nil, err
	}
	return (&tls.Dialer{NetDialer: dialer, Config: config}).DialContext(ctx, network, e.address())
}

// greeting returns the commands that set up a connection.
func (e *endpoint) greeting() (commands [][]string) {
	if e.user != "" {
		commands = append(commands, []string{"AUTH", e.user, e.password})
	} else if e.password != "" {
		commands = append(commands, []string{"AUTH", e.password})
	}
	if e.db != 0 {
		commands = append(commands, []string{"SELECT", strconv.Itoa(e.db)})
	}
	if e.protocol == 3 {
		commands = append(commands, []string{"HELLO", "3"})
	}
	if e.name != "" {
		commands = append(commands, []string{"CLIENT", "SETNAME", e.name})
	}
	return commands
}

type tlsOptions struct {
	on, insecure                 bool
	serverName, caFile, caFolder string
	certFile, keyFile            string
}

func (o tlsOptions) config(host string) (*tls.Config, error) {
	config := &tls.Config{ServerName: cmp.Or(o.serverName, host), InsecureSkipVerify: o.insecure}
	if o.certFile != "" || o.keyFile != "" {
		pair, err := tls.LoadX509KeyPair(o.certFile, cmp.Or(o.keyFile, o.certFile))
		if err != nil {
			return nil, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	if o.caFile == "" && o.caFolder == "" {
		return config, nil
	}
	var files []string
	if o.caFile != "" {
		files = append(files, o.caFile)
	}
	if o.caFolder != "" {
		entries, err := os.ReadDir(o.caFolder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.IsDir() {
				files = append(files, filepath.Join(o.caFolder, entry.Name()))
			}
		}
	}
	config.RootCAs = x509.NewCertPool()
	found := false
	for _, file := range files {
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		found = config.RootCAs.AppendCertsFromPEM(pem) || found
	}
	if !found {
		return nil, fmt.Errorf("no certificate in %s", cmp.Or(o.caFile, o.caFolder))
	}
	return config, nil
}

type connection struct {
	net.Conn
	in     replyReader
	unsent []byte
}

// connect makes sure of a connection.
func (c *client) connect(ctx context.Context) (err error) {
	if c.conn == nil {
		c.conn, err = c.open(ctx)
	}
	return err
}

// open returns a new connection. A refused greeting is a failure, lest a
// command run as the wrong user or in the wrong database.
func (e *endpoint) open(ctx context.Context) (*connection, error) {
	raw, err := e.dial(ctx)
	if err != nil {
		return nil, fmt.Errorf("could not connect to %s: %w", e.address(), err)
	}
	conn := &connection{Conn: raw, in: replyReader{bufio.NewReaderSize(raw, connectionBuffer)}}
	defer conn.endWith(ctx)()
	for _, args := range e.greeting() {
		if _, err := conn.ask(args...); err != nil {
			conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

func (c *client) disconnect() {
	if c.conn != nil {
		c.conn.Close()
	}
	c.conn, c.transaction = nil, false
}

// endWith closes the connection when ctx ends, unless stop is called first.
func (c *connection) endWith(ctx context.Context) (stop func() bool) {
	return context.AfterFunc(ctx, func() { c.Close() })
}

// queue adds a command to those that the next receive sends.
func queue[T string | []byte](c *connection, args ...T) {
	c.unsent = resp.AppendWords(c.unsent, args)
}

func (c *connection) receive() (reply, error) {
	if len(c.unsent) > 0 {
		_, err := c.Write(c.unsent)
		if c.unsent = c.unsent[:0]; err != nil {
			return reply{}, explain(err)
		}
	}
	r, err := c.in.read()
	return r.kept(), explain(err)
}

func explain(err error) error {
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return errServerClosed
	case errors.Is(err, net.ErrClosed):
		return errInterrupted
	}
	return err
}

// ask sends a command that must succeed.
func (c *connection) ask(args ...string) (reply, error) {
	queue(c, args...)
	r, err := c.receive()
	if err == nil && r.kind == kindError {
		err = fmt.Errorf("%s failed: %s", args[0], r.text)
	}
	return r, err
}

// lost reports whether the server has closed an idle connection.
func (c *connection) lost() bool {
	if c.SetReadDeadline(time.Now().Add(time.Millisecond)) != nil {
		return true
	}
	_, err := c.in.Peek(1)
	return c.SetReadDeadline(time.Time{}) != nil || err != nil && !errors.Is(err, os.ErrDeadlineExceeded)
}
