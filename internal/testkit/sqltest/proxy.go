package sqltest

import (
	"context"
	"io"
	"net"
	"testing"
)

// Listen returns a listener on loopback that lasts until the test ends.
func Listen(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

// Proxy forwards a listener's connections to a server. Its result cuts them all and
// refuses new ones, so that not even a request to cancel gets through.
func Proxy(t testing.TB, listener net.Listener, server string) (cut func()) {
	ctx, cancel := context.WithCancel(context.Background())
	cut = func() {
		listener.Close()
		cancel()
	}
	t.Cleanup(cut)
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, near, server)
		}
	}()
	return cut
}

func relay(ctx context.Context, near net.Conn, server string) {
	defer near.Close()
	far, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer far.Close()
	ctx, done := context.WithCancel(ctx)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		done()
	}
	go pass(near, far)
	go pass(far, near)
	<-ctx.Done()
}
