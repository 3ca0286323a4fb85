package parallel

import (
	"context"
	"errors"
	"runtime"
	"testing"
)

func TestEachRunsEveryJobOnce(t *testing.T) {
	for _, n := range []int{0, 1, 1000} {
		runs := make([]int, n)
		Each(n, func(i int) { runs[i]++ })
		for i, count := range runs {
			if count != 1 {
				t.Fatalf("job %d of %d ran %d times", i, n, count)
			}
		}
	}
}

func TestStreamKeepsOrderAndReturnsTheEarliestError(t *testing.T) {
	errLoad, errFinish := errors.New("load"), errors.New("finish")
	for _, c := range []struct {
		failLoad, failFinish, finished int
		want                           error
	}{{-1, -1, 500, nil}, {300, -1, 300, errLoad}, {300, 299, 299, errFinish}} {
		loaded, finished := 0, 0
		err := Stream(t.Context(), func(job *int) (bool, error) {
			if *job = loaded; loaded == c.failLoad {
				return false, errLoad
			}
			loaded++
			return loaded <= 500, nil
		}, func(job *int) {
			for range *job % 5 {
				runtime.Gosched()
			}
		}, func(job *int) error {
			if *job == c.failFinish {
				return errFinish
			}
			if *job != finished {
				t.Errorf("job %d finished in place %d", *job, finished)
			}
			finished++
			return nil
		})
		if err != c.want || finished != c.finished {
			t.Errorf("%+v: got %v after %d jobs", c, err, finished)
		}
	}
}

func TestStreamStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	endless := func(*int) (bool, error) { return true, nil }
	err := Stream(ctx, endless, func(*int) {}, func(*int) error { cancel(); return nil })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
