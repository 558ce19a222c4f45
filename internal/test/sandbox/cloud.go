package sandbox

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/controlplane"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/datacenter"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/guest"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/sandbox/process"
	"github.com/provider-cloudstack/provider-cloudstack/internal/test/testcloud"
)

// prepareServer comes first, so that a server that must not be used is refused at once.
func (s *Sandbox) prepareServer(ctx context.Context) error {
	server := s.options.Server
	if server == nil {
		return nil
	}
	if s.options.RealNodes {
		server.Transport = datacenter.Outside()
	}
	s.report("Giving the server at %s what it lacks of the catalogue", server.URL)
	return server.Prepare(ctx)
}

func (s *Sandbox) startCloud(ctx context.Context) error {
	switch {
	case s.options.RealNodes:
		return s.startDatacenter(ctx)
	case s.Cloud != nil:
		return nil
	}
	options := testcloud.Options{Server: s.options.Server, Domain: s.options.Domain}
	cloud, fleet, err := s.StartCloud(ctx, filepath.Join(s.Dir, "guests"), options)
	if err != nil {
		return err
	}
	s.onStop(func() { _ = fleet.Close() })
	s.onStop(func() { _ = cloud.Close() })
	s.Cloud = cloud
	s.report("The cloud is %s", cloud)
	return nil
}

// StartCloud starts a cloud whose simulated guests keep their files in a folder, and their clusters in the
// sandbox's etcd. The caller closes the cloud, and then the guests.
func (s *Sandbox) StartCloud(ctx context.Context, dir string, options testcloud.Options) (*testcloud.Cloud, *guest.Fleet, error) {
	fleet, err := guest.New(guest.Options{Dir: dir, APIServerBinary: s.Checkout.Program(controlplane.APIServer), EtcdURL: s.EtcdURL})
	if err != nil {
		return nil, nil, fmt.Errorf("cannot prepare the guests: %w", err)
	}
	options.Guests = fleet
	cloud, err := testcloud.Start(ctx, options)
	if err != nil {
		_ = fleet.Close()
		return nil, nil, err
	}
	fleet.Attach(cloud.Relay)
	return cloud, fleet, nil
}

func (s *Sandbox) startDatacenter(ctx context.Context) (err error) {
	s.Datacenter, err = datacenter.Start(ctx, datacenter.Options{
		Checkout: s.Checkout, LogDir: filepath.Join(s.Dir, "nodes"), Server: s.options.Server,
		Failed: func(err error) { s.recordCrash(process.Crash{Err: err}) },
	})
	if err != nil {
		return err
	}
	s.onStop(s.Datacenter.Stop)
	s.Cloud = s.Datacenter.Cloud
	s.report("The cloud is %s, with real nodes of %s", s.Cloud, strings.Join(s.Datacenter.Versions, " and "))
	return nil
}
