package datacenter

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/simulator"
)

// serveMetadata answers a network's guests behind their router's HAProxy. Like CloudStack's
// service, it knows the asker by its address alone.
func serveMetadata(ctx context.Context, socket string, topology func() simulator.Topology, networkID string) (*http.Server, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metadata: %w", err)
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asker := r.Header.Get("X-Forwarded-For")
		for _, m := range topology().Machines {
			card := slices.Index(m.NetworkIDs, networkID)
			if card < 0 || m.Addresses[card] != asker {
				continue
			}
			if content, found := metadata(m.Instance, asker)[strings.TrimSuffix(r.URL.Path, "/")]; found {
				_, _ = io.WriteString(w, content)
				return
			}
		}
		http.NotFound(w, r)
	})}
	go func() { _ = server.Serve(listener) }() // It ends with an error when it is closed.
	return server, nil
}

// metadata returns a VM's files by their paths.
func metadata(vm simulator.Instance, address string) map[string]string {
	keys := map[string]string{
		"availability-zone": vm.Zone,
		"instance-id":       vm.ID,
		"local-hostname":    vm.Name,
		"local-ipv4":        address,
		"service-offering":  vm.Offering,
		"vm-id":             vm.ID,
	}
	files := map[string]string{
		"/latest/user-data": string(vm.UserData),
		"/latest/meta-data": strings.Join(slices.Sorted(maps.Keys(keys)), "\n"),
	}
	for key, value := range keys {
		files["/latest/meta-data/"+key] = value
	}
	return files
}
