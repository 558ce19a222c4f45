package simulator

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// command declares one API command. It has either run or start.
type command struct {
	name   string
	params []param
	// run answers a synchronous command.
	run func(*cloud, *request) (any, error)
	// start validates an asynchronous command, inserts its row if it creates
	// one, and returns the rest of the work.
	start func(*cloud, *request) (*task, error)
	// envelope is the reply's key, where that is not derived from the name.
	envelope string
	// steps is how many parts of the job leave something behind if the next fails.
	steps int
	// downloads marks a synchronous command whose work goes on after the reply.
	downloads bool
}

// leavesWork reports whether there is something for EffectFailJob to fail.
func (cmd command) leavesWork() bool { return cmd.start != nil || cmd.downloads }

var commands = indexCommands(
	accountCommands, aclCommands, affinityCommands, balancerCommands, clusterCommands, deployCommands,
	firewallCommands, forwardCommands, gatewayCommands, jobCommands, keyPairCommands, limitCommands, networkCommands,
	nicCommands, secondaryAddressCommands, offeringCommands, osTypeCommands, projectCommands, publicIPCommands, routeCommands,
	securityGroupCommands, securityRuleCommands, staticNATCommands, tagCommands, templateChangeCommands, templateCommands,
	userDataCommands, vmCommands, vmListCommands, volumeCommands, vpcCommands, zoneCommands,
)

// Steps returns how many steps of a command's job can be done before it fails. See Fault.After.
func Steps(command string) int { return commands[command].steps }

func indexCommands(families ...[]command) map[string]command {
	index := map[string]command{}
	for _, cmd := range slices.Concat(families...) {
		index[cmd.name] = cmd
	}
	return index
}

// object is a reply or job result that nests one value under its name.
func object(name string, value any) any { return map[string]any{name: value} }

type successResponse struct {
	Success bool `json:"success"`
}

var success = successResponse{Success: true}

// outcome is a call's reply and the way to deliver it.
type outcome struct {
	body    any
	err     error
	latency time.Duration
	// drop closes the connection instead of replying, after hang ends if set.
	drop bool
	hang <-chan struct{}
}

func (c *cloud) serveAPI(w http.ResponseWriter, req *http.Request) {
	if err := req.ParseForm(); err != nil {
		reply(w, "errorresponse", nil, errorf(codeMalformed, "Unable to decode the request's parameters"))
		return
	}
	name := req.Form.Get("command")
	out := c.call(name, req.Form, req.Method == http.MethodPost)

	c.sleep(req.Context(), out.latency)
	if out.hang != nil {
		select {
		case <-out.hang:
		case <-req.Context().Done():
		case <-c.ctx.Done():
		}
	}
	if out.drop {
		panic(http.ErrAbortHandler) // net/http's way to close a connection quietly
	}
	envelope := cmp.Or(commands[name].envelope, strings.ToLower(name)+"response")
	if name == "" || out.err != nil && asAPIError(out.err).Code == codeForbidden {
		envelope = "errorresponse"
	}
	reply(w, envelope, out.body, out.err)
}

func reply(w http.ResponseWriter, envelope string, body any, err error) {
	w.Header().Set("Content-Type", "application/json;charset=utf-8")
	if err != nil {
		e := asAPIError(err)
		w.WriteHeader(e.Code)
		body = struct {
			UUIDs []string `json:"uuidList"`
			*apiError
		}{[]string{}, e}
	}
	_ = json.NewEncoder(w).Encode(object(envelope, body)) // only a caller that left can fail this
}

func (c *cloud) sleep(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	case <-c.ctx.Done():
	}
}

func (c *cloud) call(name string, params url.Values, post bool) outcome {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return outcome{drop: true}
	}
	out := outcome{latency: time.Duration(c.pace.LatencyMs) * time.Millisecond}
	cmd, caller, err := c.admit(name, params, post)
	if err != nil {
		out.err = err
		return out
	}

	fault := c.takeFault(cmd)
	if fault.Effect == EffectError || fault.Effect == EffectThrottle {
		out.err = fault.err()
		return out
	}
	out.body, out.err = c.execute(cmd, caller, params, post, fault)
	if e, refused := errors.AsType[*apiError](out.err); refused && e.uncaught && !caller.isAdmin() {
		out.err = failed(maskedText)
	}
	switch fault.Effect {
	case EffectErrorAfter:
		out.err = fault.err()
	case EffectDropReply:
		out.drop = true
	case EffectHang:
		out.drop, out.hang = true, c.faultsCleared
	}
	return out
}

// admit counts a call and decides whether its caller may make it.
func (c *cloud) admit(name string, params url.Values, post bool) (command, *account, error) {
	cmd, known := commands[name]
	if known {
		c.calls[name]++
	}
	if !known || !c.has(name) || !c.settings.kubernetesService && strings.Contains(name, "KubernetesCluster") {
		return cmd, nil, errUnauthorized()
	}
	if c.settings.enforcePost && !post && IsMutating(name) {
		return cmd, nil, errorf(codePostRequired, "State changing command %s needs to be sent using POST request", name)
	}
	caller, err := c.authenticate(params)
	switch {
	case err != nil:
		return cmd, nil, err
	case !caller.mayCall(name, protocolValue(params, "apikey")):
		return cmd, nil, errorf(codeForbidden, "The API [%s] does not exist or is not available for the account %s.", name, caller.name)
	case protocolValue(params, "response") != "json":
		return cmd, nil, invalid("The simulator answers only in JSON: send response=json")
	}
	return cmd, caller, nil
}

func (c *cloud) execute(cmd command, caller *account, params url.Values, post bool, fault Fault) (any, error) {
	r, err := c.parse(cmd, params)
	if err != nil {
		return nil, err
	}
	r.caller, r.apiKey, r.post, r.fault = caller, protocolValue(params, "apikey"), post, fault
	if z := c.zones.byID[r.text("zoneid")]; z != nil && IsMutating(cmd.name) {
		if err := z.admit(caller); err != nil {
			return nil, err
		}
	}
	if cmd.run != nil {
		return cmd.run(c, r)
	}
	t, err := cmd.start(c, r)
	if err != nil {
		return nil, err
	}
	switch {
	case fault.Effect == EffectFailRouter && t.unheard != nil:
		t.finish = t.unheard
	case fault.failsJob():
		t.steps, t.finish = t.steps[:min(fault.After, len(t.steps))], func() (any, error) { return nil, fault.err() }
	case fault.Effect == EffectHoldJob:
		t.held = c.faultsCleared
	case fault.Effect == EffectCancelJob:
		t.steps = t.steps[:min(fault.After, len(t.steps))]
		t.begin, t.undo, t.finish = nil, nil, func() (any, error) { return nil, errCancelled }
	}
	return c.submit(cmd.name, caller, t), nil
}
