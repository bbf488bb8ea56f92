// Package program builds the sorrel command and runs it for tests.
package program

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/sorreldb/sorrel/internal/resptest"
)

// Build returns the path of a binary that lasts until the test ends.
func Build(t *testing.T) string {
	t.Helper()
	if testing.Short() {
		t.Skip("-short builds no binary")
	}
	path := filepath.Join(t.TempDir(), "sorrel.exe") // Windows needs the suffix
	build := exec.Command("go", "build", "-ldflags=-w", "-o", path, "github.com/sorreldb/sorrel/cmd/sorrel")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building sorrel: %v\n%s", err, output)
	}
	return path
}

// Server is a running binary. It is killed when the test ends.
type Server struct {
	Port, Addr, Dir string
	Process         *os.Process

	t      *testing.T
	argv   []string
	output string
	exited chan struct{}
	result error
}

// Start runs the binary with args, a free loopback port and a new folder, and
// waits until it answers.
func Start(t *testing.T, binary string, args ...string) *Server {
	t.Helper()
	return StartAt(t, binary, "127.0.0.1", resptest.FreePort(t), args...)
}

// StartAt is Start at a given address.
func StartAt(t *testing.T, binary, host, port string, args ...string) *Server {
	t.Helper()
	s := &Server{Port: port, Addr: host + ":" + port, Dir: t.TempDir(), t: t, output: filepath.Join(t.TempDir(), "output")}
	s.argv = append(append([]string{binary}, args...), "--bind", host, "--port", s.Port, "--dir", s.Dir)
	s.Restart()
	return s
}

// Restart runs the same command again, after the server has ended.
func (s *Server) Restart() {
	s.t.Helper()
	output, err := os.Create(s.output)
	if err != nil {
		s.t.Fatal(err)
	}
	defer output.Close()
	cmd := exec.Command(s.argv[0], s.argv[1:]...)
	cmd.Stdout, cmd.Stderr = output, output
	if err := cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.Process, s.exited = cmd.Process, make(chan struct{})
	go func() {
		s.result = cmd.Wait()
		close(s.exited)
	}()
	s.t.Cleanup(s.Kill)
	Await(s.t, "the server to answer", func() bool {
		select {
		case <-s.exited:
			s.t.Fatalf("the server ended (%v):\n%s", s.result, s.Output())
		default:
		}
		return s.answers()
	})
}

func (s *Server) answers() bool {
	client, err := resptest.Dial(s.Addr)
	if err != nil {
		return false
	}
	defer client.Close()
	reply, err := client.Do("PING")
	return err == nil && !reply.IsError()
}

// Output returns what the server has printed since it last started.
func (s *Server) Output() []byte {
	output, _ := os.ReadFile(s.output) // Restart made the file
	return bytes.TrimSpace(output)
}

// Wait returns the server's result, once it has ended.
func (s *Server) Wait() error {
	<-s.exited
	return s.result
}

// Kill ends the server as kill -9 does, and waits until it is gone.
func (s *Server) Kill() {
	_ = s.Process.Kill() // it may have ended already
	<-s.exited
}

// Await returns once done is true, and fails the test if that takes too long.
func Await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(resptest.DefaultTimeout); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
