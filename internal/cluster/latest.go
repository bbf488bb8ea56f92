package cluster

import (
	"context"
	"sync"
	"time"
)

// latest is a value whose changes can be waited for.
type latest[T any] struct {
	mu      sync.Mutex
	current T
	changed chan struct{}
}

func (l *latest[T]) set(value T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed != nil {
		close(l.changed)
	}
	l.current, l.changed = value, nil
}

// get also returns a channel that the next set closes.
func (l *latest[T]) get() (T, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.current, l.changed
}

func (l *latest[T]) value() T {
	value, _ := l.get()
	return value
}

func (l *latest[T]) await(ctx context.Context, met func(T) bool) error {
	for {
		value, changed := l.get()
		if met(value) {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// sleep reports whether ctx is still going. A nil wake never ends it early.
func sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) bool {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func within(ctx context.Context, d time.Duration, f func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	return f(ctx)
}

// withinUnless is within, for work that is pointless once changed is closed.
func withinUnless(ctx context.Context, d time.Duration, changed <-chan struct{}, f func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		sleep(ctx, d, changed)
		cancel()
	}()
	return f(ctx)
}
