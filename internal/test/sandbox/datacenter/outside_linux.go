package datacenter

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// outsideNetwork is where enclose.sh keeps the network namespace that it was started in.
const outsideNetwork = "/run/outside"

// Outside returns a transport whose connections start outside the enclosure. It is the only way to CloudStack's
// own server: nodes and routers still have no route out.
func Outside() *http.Transport {
	return &http.Transport{MaxIdleConnsPerHost: 16, DialContext: func(ctx context.Context, _, address string) (conn net.Conn, err error) {
		done := make(chan struct{})
		go func() {
			defer close(done)
			runtime.LockOSThread() // It is never unlocked, so the thread ends with this goroutine.
			if err = enter(outsideNetwork); err == nil {
				// With both families, the dial would move to other threads.
				conn, err = new(net.Dialer).DialContext(ctx, "tcp4", address)
			}
		}()
		<-done
		return conn, err
	}}
}

func enter(namespace string) error {
	file, err := os.Open(namespace)
	if err == nil {
		defer file.Close()
		err = unix.Setns(int(file.Fd()), unix.CLONE_NEWNET)
	}
	if err != nil {
		return fmt.Errorf("cannot dial from outside the enclosure: %w", err)
	}
	return nil
}
