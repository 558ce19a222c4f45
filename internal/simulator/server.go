// Package simulator is a strict, in-memory Apache CloudStack.
package simulator

import (
	"context"
	"errors"
	"net"
)

// ErrNotPublic means that a host is not one of the simulator's public addresses.
var ErrNotPublic = errors.New("not a public address of the simulator")

// Options configures a simulator.
type Options struct {
	// Guests, if set, runs the software inside the VMs.
	Guests Guests
	// AddressBlock is N in 127.N.0.0/16, the block of the public addresses.
	AddressBlock int
}

// Instance is what a guest may know about its VM.
type Instance struct {
	ID, Name, DisplayName, Zone string
	// Addresses and NetworkIDs are in NIC order.
	Addresses  []string
	NetworkIDs []string
	// UserData is base64-decoded, and still gzipped if it was sent so.
	UserData []byte
}

// Guests runs the software inside the VMs.
type Guests interface {
	Boot(Instance)
	Halt(id string)
	Dial(ctx context.Context, id string, port int) (net.Conn, error)
}

// Server is a running simulator.
type Server struct {
	url, controlURL string
	user, admin     Keys
}

// Start starts a simulator on free ports of 127.0.0.1.
func Start(Options) (*Server, error) { return nil, errors.ErrUnsupported }

// Close stops the simulator.
func (s *Server) Close() error { return nil }

// URL returns the API endpoint, which ends in /client/api.
func (s *Server) URL() string { return s.url }

// ControlURL returns the base URL of the control API.
func (s *Server) ControlURL() string { return s.controlURL }

// User returns the keys of an ordinary user.
func (s *Server) User() Keys { return s.user }

// Admin returns the keys of the root admin.
func (s *Server) Admin() Keys { return s.admin }

// Control returns a client of the control API.
func (s *Server) Control() *Control { return NewControl(s.controlURL) }

// AllowsEgress reports whether a VM may open TCP connections out of its network.
func (s *Server) AllowsEgress(string) bool { return false }

// DialFrom connects a VM to a public address and port.
func (s *Server) DialFrom(context.Context, string, string) (net.Conn, error) {
	return nil, ErrNotPublic
}
