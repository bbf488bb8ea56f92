package effect

import (
	"sync"
	"sync/atomic"

	"github.com/sorreldb/sorrel/internal/spin"
)

// Sink consumes a stream.
type Sink interface {
	// Write takes whole commands and whole transactions. It is never called
	// concurrently, and after an error it is offered the same bytes again.
	Write(run []byte) error
}

// Stream is the effects of a whole server, in order. A position in it is a
// count of bytes.
type Stream struct {
	mu      spin.Mutex
	pending [][]byte // the runs, still in their workers' buffers
	db      int
	count   int64
	end     atomic.Int64
	_       [80]byte

	flushing sync.Mutex
	sink     Sink // or nil
	tap      func(run []byte)
	tapped   int // how much of unsent the tap has had
	unsent   [][]byte
	joined   []byte

	// Every run reads this, so it shares its line with nothing else that changes.
	_          [64]byte
	flushed    atomic.Int64
	_          [64]byte
	flushEnded spin.Cond
}

// NewStream returns a stream that starts at position, and feeds sink.
func NewStream(sink Sink, position int64) *Stream {
	s := &Stream{sink: sink, db: noDB}
	s.end.Store(position)
	s.flushed.Store(position)
	return s
}

// Append adds the new effects in b, which has some, to the end of the stream.
// They stay where they are until a flush, so that the cores share one cache
// line here and not a buffer.
func (s *Stream) Append(b *Buffer) {
	run := b.bytes[b.appended:]
	size := len(run)
	s.mu.Lock()
	if s.db != b.firstDB {
		s.pending = append(s.pending, appendSelect(nil, b.firstDB))
		size += len(s.pending[len(s.pending)-1])
	}
	if last := len(s.pending) - 1; last >= 0 && adjoins(s.pending[last], run) {
		s.pending[last] = s.pending[last][:len(s.pending[last])+len(run)]
	} else {
		s.pending = append(s.pending, run)
	}
	s.db, s.count = b.db, s.count+int64(b.commands)
	end := s.end.Add(int64(size))
	s.mu.Unlock()
	if b.commands > b.incidental {
		b.written = end
	}
	b.appended, b.stream, b.end, b.commands, b.incidental = len(b.bytes), s, end, 0, 0
}

func adjoins(a, b []byte) bool { return len(a) < cap(a) && &a[:len(a)+1][len(a)] == &b[0] }

// Cut returns End, and makes what follows start with SELECT, so that it can be
// replayed from there.
func (s *Stream) Cut() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.db = noDB
	return s.End()
}

// End returns the position after the last effect.
func (s *Stream) End() int64 { return s.end.Load() }

// Count returns how many effects have been appended. SELECT, MULTI and EXEC are none.
func (s *Stream) Count() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.count
}

// Flushed returns the position up to which the sink has the stream.
func (s *Stream) Flushed() int64 { return s.flushed.Load() }

// Flush hands the sink everything appended so far.
func (s *Stream) Flush() error {
	end := s.End()
	if s.Flushed() >= end {
		return nil
	}
	// Whoever a write has served must not queue behind the next one.
	served := false
	s.flushEnded.Await(func() bool {
		served = s.Flushed() >= end
		return served || s.flushing.TryLock()
	})
	if served {
		return nil
	}
	defer s.endFlushing()
	if s.Flushed() >= end {
		return nil
	}
	s.mu.Lock()
	s.unsent = append(s.unsent, s.pending...)
	clear(s.pending)
	s.pending = s.pending[:0]
	s.mu.Unlock()
	all := s.unsent[0]
	if len(s.unsent) > 1 {
		all = s.joined[:0]
		for _, run := range s.unsent {
			all = append(all, run...)
		}
		s.joined = reuse(all)
	}
	if s.tap != nil && s.tapped < len(all) {
		s.tap(all[s.tapped:])
	}
	if s.tapped = len(all); s.sink != nil {
		if err := s.sink.Write(all); err != nil {
			return err
		}
	}
	s.forgetUnsent()
	return nil
}

func (s *Stream) endFlushing() {
	s.flushing.Unlock()
	s.flushEnded.Changed()
}

func (s *Stream) forgetUnsent() {
	s.flushed.Add(int64(s.tapped))
	clear(s.unsent)
	s.unsent, s.tapped = s.unsent[:0], 0
}

// SetSink replaces the sink, with nil for none, and forgets what the old one failed
// to take. Nobody may append between a Flush and this.
func (s *Stream) SetSink(sink Sink) {
	s.flushing.Lock()
	defer s.endFlushing()
	s.forgetUnsent()
	s.sink = sink
}

// SetTap has each later Flush show tap the new bytes, once, whether or not the sink
// takes them. They are whole commands and whole transactions. Nil ends that.
func (s *Stream) SetTap(tap func(run []byte)) {
	s.flushing.Lock()
	defer s.endFlushing()
	s.tap = tap
}
