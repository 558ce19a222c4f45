package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// anyCommand stands for every command in a fault or a pace.
const anyCommand = "*"

var effects = []Effect{
	EffectError, EffectErrorAfter, EffectDropReply, EffectFailJob, EffectFailRouter, EffectCancelJob,
	EffectHoldJob, EffectHang, EffectThrottle,
}

func (c *cloud) addFault(f Fault) error {
	cmd, known := commands[f.Command]
	switch {
	case !known && f.Command != anyCommand:
		return fmt.Errorf("unknown command %q", f.Command)
	case !slices.Contains(effects, f.Effect):
		return fmt.Errorf("unknown effect %q: use one of %q", f.Effect, effects)
	case known && !f.befalls(cmd):
		return fmt.Errorf("%s is synchronous and has no job to fail", f.Command)
	case f.After < 0 || f.After > cmd.steps:
		return fmt.Errorf("the job of %s has %d steps before its last", f.Command, cmd.steps)
	case f.Times < 0 || f.Skip < 0:
		return errors.New("times and skip cannot be negative")
	case f.Code != 0 && (f.Code < 400 || f.Code > 599):
		return fmt.Errorf("code %d is not between 400 and 599", f.Code)
	}
	c.faults = append(c.faults, &f)
	return nil
}

func (c *cloud) clearFaults() {
	c.faults = nil
	close(c.faultsCleared)
	c.faultsCleared = make(chan struct{})
}

// takeFault returns the fault that a call suffers, or the zero value.
func (c *cloud) takeFault(cmd command) Fault {
	for _, f := range c.faults {
		if f.Command != cmd.name && f.Command != anyCommand || !f.befalls(cmd) {
			continue
		}
		if f.Skip > 0 {
			f.Skip--
			continue
		}
		if f.Times == 1 {
			c.faults = without(c.faults, f)
		}
		f.Times = max(f.Times-1, 0)
		return *f
	}
	return Fault{}
}

func (f Fault) failsJob() bool { return f.Effect == EffectFailJob || f.Effect == EffectFailRouter }

func (f Fault) befalls(cmd command) bool {
	if f.Effect == EffectCancelJob || f.Effect == EffectHoldJob {
		return cmd.start != nil
	}
	return !f.failsJob() || cmd.leavesWork()
}

const (
	unableToStart = "Unable to start a VM due to [Unable to create a deployment for VM instance]."
	unableToStop  = "Unable to stop VM instance"
)

// agentFailures are the texts of jobs whose host fails, where those say more than that the job failed.
var agentFailures = map[string]string{
	"deployVirtualMachine": unableToStart, "startVirtualMachine": unableToStart,
	"stopVirtualMachine": unableToStop, "destroyVirtualMachine": unableToStop,
}

func (f Fault) err() error {
	code, text := codeInternal, maskedText
	if f.Effect == EffectThrottle {
		code, text = codeThrottled, "The given user has reached his/her account api limit, please retry after 1000 ms."
	}
	if f.Effect == EffectFailRouter {
		text = cmp.Or(agentFailures[f.Command], "Failed to apply the change")
	}
	e := errorf(cmp.Or(f.Code, code), "%s", cmp.Or(f.Text, text))
	e.injected = true
	return e
}

func (c *cloud) setPace(p Pace) error {
	if p.LatencyMs < 0 {
		return errors.New("latencyMs cannot be negative")
	}
	for _, name := range slices.Sorted(maps.Keys(p.JobSeconds)) {
		if _, known := commands[name]; !known && name != anyCommand {
			return fmt.Errorf("unknown command %q", name)
		}
		if p.JobSeconds[name] < 0 {
			return fmt.Errorf("the time of %s cannot be negative", name)
		}
	}
	c.pace = p
	close(c.paceChanged)
	c.paceChanged = make(chan struct{})
	return nil
}
