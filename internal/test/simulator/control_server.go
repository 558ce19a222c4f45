package simulator

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
)

// nothing is the body of a control call that takes or returns none.
type nothing struct{}

func (c *cloud) controlHandler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /calls", query(c, func(nothing) (map[string]int, error) { return maps.Clone(c.calls), nil }))
	mux.Handle("GET /inventory", query(c, func(nothing) (Inventory, error) { return c.inventory(), nil }))
	mux.Handle("POST /faults", action(c, c.addFault))
	mux.Handle("DELETE /faults", action(c, func(nothing) error { c.clearFaults(); return nil }))
	mux.Handle("PUT /pace", action(c, c.setPace))

	mux.Handle("POST /service-offerings", query(c, c.stageServiceOffering))
	mux.Handle("POST /disk-offerings", query(c, c.stageDiskOffering))
	mux.Handle("POST /templates", query(c, c.stageTemplate))
	mux.Handle("POST /shared-networks", query(c, c.stageSharedNetwork))
	mux.Handle("POST /projects", query(c, c.stageProject))
	mux.Handle("POST /accounts", query(c, c.stageAccount))
	mux.Handle("POST /accounts/keys", query(c, c.accountKeys))
	mux.Handle("POST /accounts/rotate-keys", query(c, c.stageRotation))
	mux.Handle("PUT /accounts/restricted", action(c, c.stageRestriction))
	mux.Handle("PUT /accounts/role", action(c, c.stageRole))
	mux.Handle("POST /accounts/unrestricted-keys", query(c, c.unrestrictedKeys))
	mux.Handle("PUT /limits", action(c, c.stageLimits))
	mux.Handle("PUT /dedicated-range", action(c, c.stageDedicatedRange))
	mux.Handle("PUT /hosts", action(c, c.stageHosts))
	mux.Handle("PUT /zone-state", action(c, c.stageZoneState))
	mux.Handle("POST /expunge", action(c, func(nothing) error { c.runExpungeTask(); return nil }))
	mux.Handle("PUT /vm-state", action(c, c.stageVMState))
	mux.Handle("PATCH /settings", action(c, c.stageSettings))
	return mux
}

// query serves a control call with JSON in and out. Every error is the caller's.
func query[In, Out any](c *cloud, f func(In) (Out, error)) http.HandlerFunc {
	locked := func(in In) (Out, error) {
		c.mu.Lock()
		defer c.mu.Unlock()
		return f(in)
	}
	return func(w http.ResponseWriter, req *http.Request) {
		var in In
		decoder := json.NewDecoder(req.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&in); err != nil && !errors.Is(err, io.EOF) {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		out, err := locked(in)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(out) // only a caller that left can fail this
	}
}

func action[In any](c *cloud, f func(In) error) http.HandlerFunc {
	return query(c, func(in In) (nothing, error) { return nothing{}, f(in) })
}
