package cloudstack

import (
	"strconv"
	"sync"
	"testing"
)

func TestCallsThatAreEncodedAtOnceStayApart(t *testing.T) {
	var all sync.WaitGroup
	for i := range 100 {
		all.Go(func() {
			id := strconv.Itoa(i)
			params := byID(api.Network.DeleteNetwork, id)
			wantEqual(t, []string{params.Get("command"), params.Get("id")}, []string{"deleteNetwork", id})
		})
	}
	all.Wait()
}

func TestACallThatCannotBeEncodedIsNotSent(t *testing.T) {
	server := serve(t, answering(`{}`))
	// net/http reads no form of over 10 MiB.
	_, err := server.client(t, Options{}).DeployVM(t.Context(), VMSpec{UserData: make(UserData, 8<<20)})
	wantKind(t, err, InvalidParameter, "cannot be encoded")
	wantEqual(t, len(server.sent()), 0)
}
