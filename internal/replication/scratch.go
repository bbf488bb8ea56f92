package replication

import (
	"os"
)

// scratch is a temporary file in the data folder.
type scratch struct {
	file *os.File
	size int64
}

func (n *Node) newScratch() (*scratch, error) {
	file, err := os.CreateTemp(n.config().Dir, "sync-*.tmp")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name()) // so that a crash leaves nothing; Windows must wait for close
	return &scratch{file: file}, nil
}

func (s *scratch) ReadAt(p []byte, at int64) (int, error) { return s.file.ReadAt(p, at) }

func (s *scratch) Write(p []byte) (int, error) { return s.WriteAt(p, s.size) }

func (s *scratch) WriteAt(p []byte, at int64) (int, error) {
	n, err := s.file.WriteAt(p, at)
	s.size = max(s.size, at+int64(n))
	return n, err
}

// close does not wait, since freeing a large file takes long.
func (s *scratch) close() {
	go func() {
		s.file.Close()
		_ = os.Remove(s.file.Name())
	}()
}
