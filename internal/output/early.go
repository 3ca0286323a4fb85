package output

import (
	"cmp"
	"os"
)

// An earlySync sends a long file to the disk while more of it is being made, so that the
// last sync has little to wait for.
type earlySync struct {
	unsent  int
	running chan error // nil if no sync is
	// failure is kept, because the system reports one only to the first sync that meets it.
	failure error
}

// syncBytes is enough to be worth a sync's fixed cost.
const syncBytes = 4 << 20

func (s *earlySync) wrote(file *os.File, n int) {
	s.unsent += n
	if s.unsent < syncBytes || s.running != nil && len(s.running) == 0 {
		return
	}
	s.wait()
	done := make(chan error, 1)
	s.unsent, s.running = 0, done
	go func() { done <- file.Sync() }()
}

// wait returns the first failure of any sync so far.
func (s *earlySync) wait() error {
	if s.running != nil {
		s.failure, s.running = cmp.Or(s.failure, <-s.running), nil
	}
	return s.failure
}
