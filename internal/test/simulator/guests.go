package simulator

import (
	"context"
	"net"
)

// Instance is what a guest may know about its VM.
type Instance struct {
	ID, Name, DisplayName string
	// Zone, Template and Offering are names.
	Zone, Template, Offering string
	// Addresses, MACs and NetworkIDs are in NIC order. A NIC on a layer 2 network
	// has an empty address.
	Addresses, MACs, NetworkIDs []string
	// UserData is base64-decoded, and still gzipped if it was sent so. Do not modify it.
	UserData []byte
}

// Guests runs the software inside the VMs. The simulator holds no lock when it
// calls, and calls Boot and Halt alternately and one at a time for each VM.
type Guests interface {
	// Boot says that a VM has reached Running, for the first time or again.
	Boot(Instance)
	// Halt says that a VM has stopped or been destroyed.
	Halt(id string)
	// Dial opens a TCP connection to a port of a guest.
	Dial(ctx context.Context, id string, port int) (net.Conn, error)
}

// guest is the running side of a VM.
type guest struct {
	up    bool
	boots int
	// notified is closed once Guests has heard the VM's latest news.
	notified chan struct{}
	// relay is nil until the VM has run.
	relay *Relay
}

func (c *cloud) boot(v *vm) {
	if v.up {
		return
	}
	v.up = true
	v.boots++
	v.relay = c.relay
	instance := v.instance()
	c.notify(v, func() { c.guests.Boot(instance) })
}

func (v *vm) instance() Instance {
	instance := Instance{
		ID: v.id, Name: v.name, DisplayName: v.displayName, Zone: v.zone.name,
		Template: v.template.name, Offering: v.offering.name, UserData: v.userData,
	}
	for _, card := range v.nics {
		instance.Addresses = append(instance.Addresses, card.view().Address)
		instance.NetworkIDs = append(instance.NetworkIDs, card.network.id)
		instance.MACs = append(instance.MACs, card.mac)
	}
	return instance
}

func (c *cloud) halt(v *vm) {
	if !v.up {
		return
	}
	v.up = false
	c.relay.Cut(func(vmID, _ string) bool { return vmID == v.id })
	c.notify(v, func() { c.guests.Halt(v.id) })
}

// cutLinks ends the VM's connections through a rule.
func (v *vm) cutLinks(rule string) {
	if v.relay != nil {
		v.relay.Cut(func(vmID, ruleID string) bool { return vmID == v.id && ruleID == rule })
	}
}

// notify is not among the workers that Close waits for, because a guest may
// block until its own owner stops it.
func (c *cloud) notify(v *vm, tell func()) {
	if c.guests == nil {
		return
	}
	previous, done := v.notified, make(chan struct{})
	v.notified = done
	go func() {
		defer close(done)
		if previous != nil {
			<-previous
		}
		if c.ctx.Err() == nil {
			tell()
		}
	}()
}
