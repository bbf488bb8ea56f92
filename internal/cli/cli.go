// Package cli is "sorrel cli", a client with the flags and output of redis-cli,
// and "sorrel cluster", which creates and rebalances a cluster.
//
// One [client] serves every mode. It has at most one connection, and remembers
// what that connection was told (database, credentials, protocol), so that a new
// one can stand in for it. A command is never sent twice after a failure.
//
// Whatever came from a server is printed through a [screen], which keeps it from
// controlling a terminal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/sorreldb/sorrel/internal/command"
	"github.com/sorreldb/sorrel/internal/server"
)

// errReported is a failure that the user has already been told about.
var errReported = errors.New("failed")

// Process is what a run takes from its surroundings.
type Process struct {
	Args           []string // after "sorrel cli"
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(name string) string
}

type client struct {
	options
	process  Process
	out, log *screen
	table    *command.Table // made on first use

	conn        *connection // or nil
	transaction bool
	queuedDB    string // what a SELECT in the transaction named
}

// Run does what the arguments ask, or as much as it can before ctx ends, and
// returns the exit status.
func Run(ctx context.Context, p Process) int { return runClient(ctx, p, (*client).run) }

func runClient(ctx context.Context, p Process, run func(*client, context.Context) error) int {
	c := &client{process: p, out: newScreen(p.Stdout), log: newScreen(p.Stderr)}
	err := run(c, ctx)
	c.disconnect()
	if flushErr := c.out.flush(); err == nil {
		err = flushErr
	}
	if err == nil {
		return 0
	}
	c.report(err)
	return 1
}

func (c *client) run(ctx context.Context) (err error) {
	if c.options, err = parseOptions(c.process.Args, c.process.Getenv, c.out.terminal); err != nil {
		return err
	}
	switch {
	case c.showUsage:
		writeUsage(c.out)
		return nil
	case c.showVersion:
		c.out.printf("sorrel cli %s\n", server.Version)
		return nil
	}
	if err := c.settlePassword(); err != nil {
		return err
	}
	switch {
	case c.mode != nil:
		if err := c.connect(ctx); err != nil {
			return err
		}
		defer c.conn.endWith(ctx)()
		return c.mode(c, ctx)
	case len(c.command) > 0 || c.script != "":
		return c.runArguments(ctx)
	case isTerminal(c.process.Stdin) && c.out.terminal:
		return c.interact(ctx)
	}
	return c.runLines(ctx)
}

func (c *client) settlePassword() (err error) {
	switch {
	case c.askPassword:
		c.password, err = c.readPassword()
	case c.passwordInArgs && !c.noAuthWarning:
		c.warn("Warning: Using a password with '-a' or '-u' option on the command line interface may not be safe.")
	}
	return err
}

func (c *client) commands() *command.Table {
	if c.table == nil {
		c.table = server.Commands()
	}
	return c.table
}

// warn writes a line to standard error, after what standard output has so far.
func (c *client) warn(line string) {
	_ = c.out.flush() // the error stays, for Run to find
	c.log.printf("%s\n", line)
	_ = c.log.flush() // there is nowhere left to say so
}

func (c *client) report(err error) {
	if err != nil && !errors.Is(err, errReported) {
		c.warn(err.Error())
	}
}

// readPassword takes one line, and leaves the rest of the input unread.
func (c *client) readPassword() (string, error) {
	if isTerminal(c.process.Stdin) {
		fmt.Fprint(c.process.Stderr, "Please input password: ")
		defer fmt.Fprintln(c.process.Stderr)
		password, err := term.ReadPassword(int(c.process.Stdin.(*os.File).Fd()))
		return string(password), err
	}
	var password []byte
	for next := make([]byte, 1); ; {
		_, err := io.ReadFull(c.process.Stdin, next)
		switch {
		case errors.Is(err, io.EOF) || err == nil && next[0] == '\n':
			return string(password), nil
		case err != nil:
			return "", err
		case next[0] != '\r':
			password = append(password, next[0])
		}
	}
}

// pause shows the output so far, and waits.
func (c *client) pause(ctx context.Context, d time.Duration) error {
	if err := c.out.flush(); err != nil {
		return err
	}
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	if ctx.Err() != nil {
		return errInterrupted
	}
	return nil
}
